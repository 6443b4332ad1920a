"""`faultline run` on Triton's kernels. The versions suite runs this file on other releases too."""

import os
import re
import shutil

import pytest
import triton

from tests.command.commands import start, write
from tests.pytorch.runs import PYTHON, check, place_in, place_of
from tests.support.skips import not_applicable

VERSION = tuple(map(int, triton.__version__.split(".")[:2]))


def since(*version):
    return not_applicable(version > VERSION, f"Triton {triton.__version__} does not have it")


def before(*version):
    return not_applicable(version <= VERSION, f"Triton {triton.__version__} no longer has it")


@pytest.fixture(scope="module", autouse=True)
def no_nvcc(tmp_path_factory):
    """Every run here finds an nvcc that only fails, and starts with an empty cache."""
    nvcc = tmp_path_factory.mktemp("bin") / "nvcc"
    nvcc.symlink_to(shutil.which("false"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDACXX", str(nvcc))
        patch.setenv("PATH", str(nvcc.parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def faults(programs):
    result = check(programs, "faulty.py", "--keep-going")
    assert result.status == 1
    assert "Traceback" not in result.errors, result.errors
    assert len(result.records) == len(result.output.split()) + 1  # One case has two.
    return {record["name"]: record for record in result.records}


def test_correct_kernels_are_checked_in_full_and_raise_no_alarm(programs):
    result = check(programs, "correct.py", "--strict").succeeded()
    assert result.output == start([PYTHON, "correct.py"], programs).succeeded().output
    assert "kernels ran checked: copy, copy_vectors, product, scatter" in result.errors
    assert "did not launch" not in result.errors


@pytest.mark.parametrize(
    ("name", "line", "access", "index", "extents"),
    [
        ("target", "copy writes", "write", [100], [100]),
        ("sums", "scatter", "write", [511], [511]),
        ("second", "choose", "read", [15], [15]),
        ("inlined", "helper", "read", [15], [15]),
        ("called", "not inlined", "read", [15], [14]),
        ("wide", "vectors", "read", [40], [46]),
        ("right", "product", "read", [127], [127, 64]),
        pytest.param("tiled", "blocks", "read", [15], [15, 16], marks=before(3, 9)),
        pytest.param("pair[1]", "tuple", "write", [15], [15], marks=since(3, 3)),
    ],
)
def test_a_fault_names_its_argument_and_line(programs, faults, name, line, access, index, extents):
    """Any element of a row that does not exist may be the first to be read."""
    record = faults[name]
    assert (record["kind"], record["access"]) == ("out_of_bounds", access)
    assert (record["index"][:1], record["extents"]) == (index, extents)
    assert place_in(record) == place_of(programs, "kernels.py", line)


def test_a_report_has_the_launch(programs, faults):
    record = faults["target"]
    assert (record["kernel"], record["element_type"]) == ("copy", "float32")
    assert record["launched_at"] == place_of(programs, "faulty.py", "launches the write")
    assert record["arguments"] == '"source" [101], "target" [100], count = 101, shift = 0'
    assert record["bound_note"].endswith("run with --bounds storage.")
    assert record["configuration"].startswith("step=1, ")
    assert "is_autotuning" not in record
    [quote] = re.findall(r"\n  [|>] +(.*)", record["report"])
    assert quote.endswith("# copy writes")


def test_a_report_has_the_coordinates_and_the_program(faults):
    record = faults["tiles"]
    row, column = record["index"]
    assert (row, record["extents"], record["dim"]) == (3, [3, 16], 0)
    assert record["program"] == [column // 8, 3, 0]
    assert f"by    program ({column // 8},3,0) on device 0" in record["report"]
    assert record["arguments"] == '"tiles" [3, 16], columns = 16'


def test_a_report_has_the_configuration_that_was_being_tried(programs, faults):
    record = faults["tuned"]
    assert (record["index"], record["is_autotuning"]) == ([63], True)
    assert record["configuration"].startswith("BLOCK=64, UNUSED=True, num_warps=4, num_stages=")
    assert record["launched_at"] == place_of(programs, "faulty.py", "launches the autotuner")
    assert record["report"].endswith("a guard missing.")
    assert ", which the autotuner was trying\n" in record["report"]


def test_a_helper_that_is_not_inlined_has_its_plain_name(faults):
    assert faults["called"]["function"] == "load_one"


def test_threads_that_make_a_kernels_first_launch_together_are_all_checked(programs):
    result = check(programs, "faulty.py first_launch_on_threads", "--keep-going")
    assert result.fault()["name"] == "target"
    assert "unchecked" not in result.errors
    assert "past Faultline's hook" not in result.errors


@since(3, 4)
def test_a_report_leads_from_a_helper_to_its_kernel(programs, faults):
    call = place_of(programs, "kernels.py", "calls the helper")
    assert faults["inlined"]["calls"][-1] == f"{call} in with_helpers"


def test_a_vector_that_a_wrong_hint_misaligns_is_reported(programs, faults):
    record = faults["promised"]
    assert (record["kind"], record["alignment"], record["index"][0] % 4) == ("misaligned", 16, 2)
    assert place_in(record) == place_of(programs, "kernels.py", "promise")


def test_a_32_bit_offset_that_wrapped_gets_its_hint(faults):
    assert faults["rows"]["index"] == [16 - 2**31]
    assert faults["rows"]["hint"] == f"This may be {2**31 + 16} after a 32-bit wrap."


def test_by_default_a_fault_stops_the_kernel_and_comes_after_the_traceback(programs):
    result = check(programs, "faulty.py through_shuffles")
    assert (result.fault()["name"], result.fault()["index"], result.output) == ("sums", [63], "")
    last_words = result.errors.rpartition("Traceback")[2]
    assert 'faultline: out-of-bounds write to "sums": index 63, extent 63' in last_words
    assert "run again with --keep-going" in last_words


def test_an_empty_tensor_has_no_element(programs):
    record = check(programs, "faulty.py empty_tensor").fault()
    assert (record["kind"], record["name"], record["extents"]) == ("out_of_bounds", "source", [0])
    assert record["message"] == "The tensor has shape [0, 4]."


def test_a_view_is_bounded_by_its_span_or_on_request_by_its_storage(programs):
    record = check(programs, "faulty.py before_a_view").fault()
    assert (record["index"], record["extents"]) == ([-1], [20])
    check(programs, "faulty.py before_a_view", "--bounds", "storage").succeeded()


def test_ignore_takes_a_line_or_a_kernel(programs):
    line = place_of(programs, "kernels.py", "copy reads").rpartition("/")[2]
    options = ["--strict", "--ignore", line, "--ignore", "choo*"]
    said = check(programs, "faulty.py before_a_view case_choice", *options).succeeded().errors
    assert "  copy: --ignore matches lines of it\n  choose: --ignore matches it\n" in said
    assert "matched no" not in said


def test_what_is_not_checked_is_listed(programs):
    cases = "table_of_pointers launched_through_the_driver only_compiled pointer_of_another_library"
    result = check(programs, f"gaps.py {cases}", "--strict")
    assert (result.status, result.records, result.output.split()) == (1, [], cases.split())
    table = place_of(programs, "kernels.py", "table")
    handle = place_of(programs, "gaps.py", "handle")
    assert f"  through_a_table: {table}: its pointer is loaded from memory\n" in result.errors
    assert f"  first_of_each_row: {handle} takes its handle, and any launch" in result.errors
    assert "  copy: no known bound for target; no known bound for source\n" in result.errors
    assert re.search("compiled 1 kernel that it did not launch, .*: copy_vectors\n", result.errors)
    assert "fails this run: through_a_table, first_of_each_row, copy ran with" in result.errors


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_tritons_cache_gains_nothing_and_a_second_run_instruments_nothing(programs, tmp_path):
    """A new kernel is compiled plainly, and then checked twice."""
    text = (programs / "kernels.py").read_text().replace("chosen", "picked")
    moved = shutil.copytree(programs, tmp_path / "moved")
    (moved / "kernels.py").write_text(text)
    cache, own_cache = tmp_path / "triton", tmp_path / "own"
    own_cache.symlink_to(os.environ["FAULTLINE_CACHE_DIR"])
    command = "correct.py case_choices_and_casts"
    start([PYTHON, *command.split()], moved, TRITON_CACHE_DIR=str(cache)).succeeded()
    raw, copies = contents(cache), []
    for _ in range(2):
        copies.append({file: file.stat().st_mtime_ns for file in own_cache.glob("torch/*/triton")})
        check(moved, command, "--strict", TRITON_CACHE_DIR=str(cache)).succeeded()
    assert contents(cache) == raw
    now = {file: file.stat().st_mtime_ns for file in own_cache.glob("torch/*/triton")}
    assert copies[0] != copies[1] == now  # Even a draft would change its folder's time.


def test_a_copied_project_is_reported_in_its_own_files(programs, faults, tmp_path):
    """Triton's cache gives it the PTX of the first."""
    moved = shutil.copytree(programs, tmp_path / "é moved")
    record = check(moved, "faulty.py case_choice").fault()
    assert place_in(record) == place_of(moved, "kernels.py", "choose")


def test_a_release_without_the_hook_runs_unchecked_and_says_so_once(tmp_path):
    files = {
        "triton/__init__.py": '__version__ = "9.1"\nfrom . import compiler',
        "triton/compiler/__init__.py": "class CompiledKernel:\n  def __init__(self): print('made')",
    }
    write(tmp_path / "old", files)
    script = "import os, triton; os.fork() and os.wait(); triton.compiler.CompiledKernel()"
    command = [PYTHON, "-m", "faultline_cuda", "run", PYTHON, "-c"]
    result = start([*command, script], tmp_path / "old").succeeded()
    assert result.output == "made\nmade\n"
    assert result.errors.count("the kernels of Triton 9.1 run unchecked") == 1
    assert "Triton" not in start([*command, "import triton"], tmp_path / "old").succeeded().errors
