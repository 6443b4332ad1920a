"""Mistakes that the compiler can see do not compile, and the first error names the mend."""

import pytest
from compilers import CXX, INCLUDE, NVCC, attempt, first_error, succeed, write

SIGNATURE = """
void use(float* raw, fl::ptr<float> p, fl::tensor<float, 2> x, fl::strided<float, 2> q,
         fl::span<const float> s, fl::array<float, 2, 2>& a)"""

MISTAKES = {
    "x(1) = 0;": "one index for each dimension",
    "a(1, 1, 1) = 0;": "one index for each dimension",
    "fl::load<double>(x, 1);": "one index for each dimension",
    "x(0, 1.5) = 0;": "are integers. Convert this one yourself",
    "s[0.5F];": "are integers. Convert this one yourself",
    "fl::tensor<float, 2> y = q;": "convert it explicitly",
    "use(raw, p, q, q, s, a);": "convert it explicitly",
    "fl::tensor<float, 3>(raw, {1, 2});": "one number in braces for each dimension",
    "fl::span<float, fl::read_only>(raw, 1);": "for const elements. Add const",
    "fl::span<float, int>(raw, 1);": "the options are",
    "fl::tensor<float, 9> y;": "is 1 to 8",
    "x.subspan(0, 1);": "Use subview",
    "x + 1;": "write x[i] + j, or x.data() + n",
    "fl::store(1.F, s, 0);": "Store to a writable view",
    "fl::store(0, x, 0, 0);": "Give it the element",
    "fl::load<char>(x, 0, 0);": "moves whole elements",
    "fl::checked_raw<12>(p, 1);": "a power of two",
    "fl::narrow<int>(1.5);": "Use a cast",
}

# In a release build a pointer is a raw one, and the compiler has its own words for these.
CHECKED_MISTAKES = {
    "p[1.0] = 0;": "are integers. Convert this one yourself",
    "p = raw;": "Write fl::bind(pointer, count",
    "fl::span<int>(p, 1);": "convert the pointer with fl::cast",
}

CASES = [(m, text, mode) for m, text in MISTAKES.items() for mode in (0, 1)]
CASES += [(m, text, 1) for m, text in CHECKED_MISTAKES.items()]


@pytest.fixture(scope="module")
def compilers(tmp_path_factory):
    """A command for each mode, with the headers precompiled."""
    commands = []
    for mode in (0, 1):
        header = write(tmp_path_factory.mktemp("headers") / "prelude.hpp", "")
        command = [CXX, "-std=c++17", INCLUDE, f"-DFAULTLINE_CHECKED={mode}"]
        command.append("-DFAULTLINE_SEPARATE_RUNTIME=1")  # It only saves time.
        succeed(*command, header, "-o", f"{header}.gch")
        commands.append([*command, "-include", header, "-fsyntax-only", "-xc++", "-"])
        succeed(*commands[mode], input=SIGNATURE + "{ x(0, 1) = q[0][1] + s[0] + *p + a(1, 1); }")
    return commands


@pytest.mark.parametrize(("mistake", "mend", "mode"), CASES)
def test_under_the_host_compiler(mistake, mend, mode, compilers):
    assert mend in first_error(attempt(*compilers[mode], input=f"{SIGNATURE}{{ {mistake} }}"))


@pytest.mark.parametrize("mistake", ["x(1) = 0;", "x(0, 1.5) = 0;", "use(raw, p, q, q, s, a);"])
def test_in_a_kernel(mistake, tmp_path):
    file = write(tmp_path / "kernel.cu", f"__device__ {SIGNATURE}{{ {mistake} }}")
    command = [NVCC, "-std=c++17", INCLUDE, "-DFAULTLINE_CHECKED=1", "-ptx", file]
    assert MISTAKES[mistake] in first_error(attempt(*command, cwd=tmp_path))


@pytest.mark.parametrize("setting", ["FAULTLINE_CHECKED=ON", "FAULTLINE_CHECK_BOUNDS=true"])
def test_a_switch_that_is_not_0_or_1(setting, tmp_path):
    result = attempt(
        CXX, "-std=c++17", INCLUDE, f"-D{setting}", "-E", write(tmp_path / "a.cpp", "")
    )
    assert "as 0 or 1" in result.stdout
    assert result.returncode != 0
