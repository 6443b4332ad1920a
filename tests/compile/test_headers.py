"""Each public header gives what it always has, beside whatever names the user has."""

import pytest
from compilers import CXX, INCLUDE, NVCC, succeed

FLAGS = ["-std=c++17", INCLUDE, "-DFAULTLINE_CHECKED=1", "-DFAULTLINE_SEPARATE_RUNTIME=1"]


def compiles(text):
    succeed(CXX, *FLAGS, "-fsyntax-only", "-xc++", "-", input=text)


@pytest.mark.parametrize("header", ["pointer", "views", "array", "wide", "integers", "expect"])
def test_a_header_that_can_throw_a_fault_can_print_it(header):
    compiles(f"""#include <faultline/{header}.hpp>
        auto texts(const faultline::error& e) {{
          return faultline::to_string(e.faults()[0]) + faultline::to_json(e.faults()[0]);
        }}""")


@pytest.mark.parametrize("header", ["kinds", "fault", "interop/dtype", "interop/placement"])
def test_a_header_gives_the_switches(header):
    compiles(f"#include <faultline/{header}.hpp>\nstatic_assert(FAULTLINE_ANY_CHECK);")


def test_the_users_namespace_for_a_version():
    compiles("""#include <faultline/faultline.hpp>
        using namespace faultline;
        namespace v2 { int kernel(); }
        int call() { return v2::kernel(); }""")


def test_the_users_macros_for_min_and_max(tmp_path):
    source = tmp_path / "kernel.cu"
    source.write_text("""#include <bits/stdc++.h>
        #define min(a, b) ((a) < (b) ? (a) : (b))
        #define max(a, b) ((a) < (b) ? (b) : (a))
        #include <faultline/pointer.hpp>
        __global__ void clear(faultline::ptr<int> p, int i) { p[min(i, 4)] = 0; }""")
    succeed(NVCC, *FLAGS, "-ptx", source, "-o", tmp_path / "kernel.ptx")


def test_the_users_own_namespace_named_cuda(tmp_path):
    source = tmp_path / "kernel.cu"
    source.write_text("""#include <faultline/faultline.hpp>
        namespace cv::cuda { int device_count(); }
        using namespace cv;
        int count() { return cuda::device_count(); }""")
    succeed(NVCC, *FLAGS, "-ptx", source, "-o", tmp_path / "kernel.ptx")
