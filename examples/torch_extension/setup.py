"""Builds the extension, with every access checked if FAULTLINE_CHECKED=1 is in the environment."""

import os
from pathlib import Path

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

EXAMPLES = Path(__file__).resolve().parent.parent
FAULTLINE = EXAMPLES.parent / "include"

setup(
    name="wkv_torch",
    version="1.0",
    packages=["wkv_torch"],
    ext_modules=[
        CUDAExtension(
            "wkv_torch._operators",
            ["operators.cpp", str(EXAMPLES / "wkv/wkv.cu")],
            include_dirs=[str(FAULTLINE), str(EXAMPLES)],
            # A macro given here reaches both compilers, which must agree on it.
            define_macros=[("FAULTLINE_CHECKED", os.environ.get("FAULTLINE_CHECKED") or "0")],
            extra_compile_args={"cxx": ["-g0"], "nvcc": []},
        )
    ],
    cmdclass={"build_ext": BuildExtension},
    # Otherwise setuptools looks only at the dates of files, and misses a change of mode.
    options={"build_ext": {"force": "1"}},
)
