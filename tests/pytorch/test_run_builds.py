"""`faultline run` keeps PyTorch's checked builds apart from its ordinary ones.

These use none of PyTorch's own kernels, so they also run on a PyTorch whose kernels cannot.
"""

import os
import sys
from pathlib import Path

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


def test_a_crash_in_a_prebuilt_library_is_placed(tmp_path):
    source = """
__global__ void wild(float* x) { x[1 << 30] = 1; }
extern "C" void launch(float* x) { wild<<<1, 1>>>(x); }
"""
    script = """import ctypes, torch
x = torch.ones(4).cuda()
ctypes.CDLL("./wild.so").launch(ctypes.c_void_p(x.data_ptr()))
x.cpu()
"""
    write(tmp_path, {"wild.cu": source, "crash.py": script})
    options = ["-arch=compute_90", "-cudart=shared", "-Xcompiler=-fPIC", "-shared"]
    nvcc = Path(os.environ["CUDA_HOME"], "bin/nvcc")
    start([nvcc, *options, "wild.cu", "-o", "wild.so"], tmp_path).succeeded()
    record = run(tmp_path, PYTHON, "crash.py").fault()
    assert (record["kind"], record["kernel"], record["line"]) == ("crash", "wild", 3)
    assert record["earlier_launches"] == [f"aten::copy_ at {tmp_path}/crash.py:2"]
