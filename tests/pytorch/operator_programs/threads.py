"""threads.py CASE...: threads that run operators at once, and one of them crashes at its line."""

import contextlib
import ctypes
import faulthandler
import functools
import sys
import threading

import torch
from cases import cuda, run_each_in_a_child, table

ROUNDS = 300


def at_once(culprit):
    """Two threads run operators under a mutex of C++, one with the GIL and one without.

    Taking the GIL inside an operator would deadlock them."""
    faulthandler.dump_traceback_later(60, exit=True)
    sys.setswitchinterval(1e-5)
    x, good, bad = table(4), cuda([3]), cuda([4])
    with_the_gil = ctypes.PyDLL("./prebuilt.so").select_under_a_lock
    without_the_gil = ctypes.CDLL("./prebuilt.so").select_under_a_lock
    on_its_own_thread = ctypes.CDLL("./prebuilt.so").select_on_a_new_thread

    def handles(rows):
        return ctypes.c_void_p(x._cdata), ctypes.c_void_p(rows._cdata)

    steps = {
        "holding": lambda rows: with_the_gil(*handles(rows)),  # holding
        "released": lambda rows: without_the_gil(*handles(rows)),  # released
        "python": lambda rows: x.index_select(0, rows),  # python
        "native": lambda rows: on_its_own_thread(*handles(rows)),
    }
    has_crashed, all_are_busy = threading.Event(), threading.Barrier(len(steps))

    def work(name):
        for _ in range(ROUNDS):
            steps[name](good)
        all_are_busy.wait()
        with contextlib.suppress(RuntimeError):
            while name != culprit and not has_crashed.is_set():
                steps[name](good)
            steps[name](bad if name == culprit else good)
        has_crashed.set()

    workers = [threading.Thread(target=work, args=[name]) for name in steps]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    torch.cuda.synchronize()


NAMES = ("holding", "released", "python", "native")
run_each_in_a_child({name: functools.partial(at_once, name) for name in NAMES})
