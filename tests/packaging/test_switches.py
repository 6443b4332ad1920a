"""The consumer chooses the checks, for its project and for each target. No CUDA is involved."""

import re

import pytest
from projects import assert_reports_its_fault, configure, copy_checkout, copy_project, succeed

from tests.compile.compilers import attempt

SWITCHES = ("BOUNDS", "ALIGNMENT", "OFFSETS", "VALUES")


@pytest.fixture(scope="module", params=["package", "subdirectory"])
def project(request, prefix, tmp_path_factory):
    source = copy_project("switches", tmp_path_factory.mktemp(request.param))
    copy_checkout(source / "faultline")
    configure(source, f"-DROUTE={request.param}", f"-DCMAKE_PREFIX_PATH={prefix}")
    return source


def modes(project, program, *options):
    """The four switches in the program's own file, and in its other file or its library."""
    build = configure(project, "-UFAULTLINE_CHECK*", *options)
    succeed("cmake", "--build", build, "--target", program)
    return succeed(build / program).split()[:2]


def test_the_option_is_the_default(project):
    assert modes(project, "follows") == ["0000", "0000"]
    assert modes(project, "follows", "-DFAULTLINE_CHECKED=ON") == ["1111", "1111"]


@pytest.mark.parametrize("switch", SWITCHES)
def test_each_switch_is_an_option(project, switch):
    expected = "".join("1" if other == switch else "0" for other in SWITCHES)
    assert modes(project, "follows", f"-DFAULTLINE_CHECK_{switch}=ON")[0] == expected


def test_a_switch_can_be_taken_out(project):
    options = ["-DFAULTLINE_CHECKED=ON", "-DFAULTLINE_CHECK_OFFSETS=OFF"]
    assert modes(project, "follows", *options)[0] == "1101"


def test_a_target_overrides_the_option(project):
    assert modes(project, "always")[0] == "1111"
    assert modes(project, "never", "-DFAULTLINE_CHECKED=ON")[0] == "0000"
    assert modes(project, "no_values", "-DFAULTLINE_CHECK_VALUES=ON")[0] == "1110"


def test_a_shared_library_has_its_own_mode(project):
    assert modes(project, "shared") == ["0000", "1111"]


def test_one_link_mixes_modes_only_if_allowed(project):
    assert modes(project, "allowed") == ["0000", "1111"]
    result = attempt("cmake", "--build", project / "build", "--target", "mixed")
    assert result.returncode != 0
    assert "define_FAULTLINE_ALLOW_MIXED_MODES" in result.stdout


def test_the_runtime_is_built_only_for_a_target_that_links_to_it(project):
    modes(project, "follows")
    assert not list(project.rglob("libfaultline_runtime.a"))
    succeed("cmake", "--build", project / "build", "--target", "with_runtime")
    assert list(project.rglob("libfaultline_runtime.a"))
    assert_reports_its_fault(
        project / "build/with_runtime", project / "host_fault.cpp", space="host"
    )


def test_plain_cpp_and_the_version(prefix, tmp_path):
    source = copy_project("switches", tmp_path)
    options = ["-DROUTE=package", f"-DCMAKE_PREFIX_PATH={prefix}", "-DFAULTLINE_CHECKED=ON"]
    build = configure(source, *options)
    succeed("cmake", "--build", build, "--target", "host_fault", "follows")
    assert_reports_its_fault(build / "host_fault", source / "host_fault.cpp", space="host")

    major, minor, patch = map(int, (build / "version.txt").read_text().split("."))
    assert int(succeed(build / "follows").split()[2]) == major * 10000 + minor * 100 + patch
    result = attempt("cmake", build, f"-DWANTED_VERSION={major}.{minor + 1}")
    assert result.returncode != 0
    assert "requested version" in " ".join(result.stdout.split())


def test_a_subproject_leaves_its_parent_alone(tmp_path):
    def cache(build):
        entries = re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M)
        own = ("faultline", "route", "cmake_number_of_makefiles")
        return {name: value for name, value in entries if not name.lower().startswith(own)}

    source = copy_project("switches", tmp_path)
    copy_checkout(source / "faultline")
    before = cache(configure(source))
    build = configure(source, "-DROUTE=subdirectory")
    assert cache(build) == before
    assert [path.name for path in (build / "faultline").iterdir() if path.is_dir()] == [
        "CMakeFiles"
    ]
    succeed("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
