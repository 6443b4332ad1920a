"""`faultline run` keeps PyTorch's checked builds apart from its ordinary ones.

The kernel takes no tensor, so these also run on a PyTorch whose own kernels cannot.
"""

import sys

from tests.command.commands import run, start, summary, write

PYTHON = sys.executable
STORE = """
__global__ void store(int index) {
  __shared__ int staged[4];
  staged[index] = index;
}
extern "C" int launch(int index) { store<<<1, 1>>>(index); return cudaDeviceSynchronize(); }
"""


def test_load_inline(tmp_path):
    script = f"""
import ctypes
from torch.utils.cpp_extension import load_inline
library = load_inline("inline", "", {STORE!r}, no_implicit_headers=True, is_python_module=False)
ctypes.CDLL(library).launch(4)
"""
    assert summary(run(tmp_path, PYTHON, "-c", script).fault()) == ("staged", [4], [4], "cuda.cu")


def test_pip_install_and_then_an_ordinary_one(tmp_path):
    setup = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
extension = CUDAExtension("store", ["store.cu"])
setup(name="store", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
"""
    write(tmp_path, {"source/setup.py": setup, "source/store.cu": STORE})
    install = [PYTHON, "-m", "pip", "install", "--no-build-isolation", "--no-index", "./source"]

    def library(target):
        return next((tmp_path / target).glob("store*.so"))

    said = run(tmp_path, *install, "--target", "checked").succeeded().errors
    assert f"the extension store is checked, in {tmp_path}/source/build/lib" in said
    use = f"import ctypes, torch; ctypes.CDLL({str(library('checked'))!r}).launch(4)"
    assert summary(run(tmp_path, PYTHON, "-c", use).fault()) == ("staged", [4], [4], "store.cu")
    start([*install, "--target", "ordinary"], tmp_path).succeeded()
    assert b"faultline_run" in library("checked").read_bytes()
    assert b"faultline_run" not in library("ordinary").read_bytes()


def test_a_file_that_was_built_unchecked_is_named_in_later_runs_too(tmp_path):
    source = "int faultline_run;" + STORE
    script = f"""
from torch.utils.cpp_extension import load_inline
load_inline("clash", "", {source!r}, no_implicit_headers=True, is_python_module=False)
"""
    for _ in range(2):
        result = run(tmp_path, "--strict", PYTHON, "-c", script)
        assert result.errors.count("cuda.cu: not checked") == 1
        assert "cuda.cu had no checks" in result.errors
