"""What the programs here share."""

import json
import os
import sys
import traceback

import torch


def cuda(values):
    return torch.tensor(values).cuda()


def table(*shape):
    return torch.rand(*shape).cuda()


def dangling(count=4):
    """A tensor of memory that was never allocated."""
    x = table(count)
    far = x.data_ptr() + (1 << 40)
    return x.new_empty(0).set_(
        torch._C._construct_storage_from_data_pointer(far, x.device, 4 * count)
    )


def run_each_in_a_child(cases):
    """Runs the cases that the command line names. Each child ends through os._exit, as a worker."""
    for name in sys.argv[1:]:
        if os.fork() == 0:
            error = ""
            try:
                cases[name]()
                torch.cuda.synchronize()
            except Exception:
                error = traceback.format_exc()
            print(json.dumps({"name": name, "pid": os.getpid(), "error": error}), flush=True)
            os._exit(0)
        os.wait()
