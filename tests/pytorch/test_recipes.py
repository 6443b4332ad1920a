"""The porting guide's call of `load` builds its accessor recipe, and this runs it."""

import os
import re
from functools import partial
from pathlib import Path

import pytest
import torch
from torch.utils.cpp_extension import load

import faultline_cuda

HERE = Path(__file__).resolve().parent
GUIDE = (HERE.parents[1] / "docs/porting.md").read_text()


@pytest.fixture(scope="module", autouse=True)
def loaded(tmp_path_factory):
    os.environ["FAULTLINE_CHECKED"] = "1"
    folder = str(tmp_path_factory.mktemp("build"))
    names = {"os": os, "faultline_cuda": faultline_cuda, "sources": [str(HERE / "accessors.cu")]}
    names["load"] = partial(load, is_python_module=False, build_directory=folder)
    [recipe] = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
    exec(recipe, names)


def trace(operator, x):
    total = torch.zeros(1, device="cuda")
    operator(x, total)
    return total.item()


def numbers():
    return torch.arange(24.0, device="cuda").view(4, 6)


def test_the_view_reads_what_the_accessor_did():
    x = numbers()[1:, ::2]
    assert trace(torch.ops.ops.before, x) == trace(torch.ops.ops.after, x) == x.trace().item()


def test_only_the_view_sees_an_index_run_into_the_next_column():
    tall = numbers()[:, :3]
    assert trace(torch.ops.ops.before, tall) == numbers().trace().item()
    with pytest.raises(RuntimeError, match=r'(?s)read of "x".*\[3, 3\] of shape \[4, 3\]'):
        trace(torch.ops.ops.after, tall)
