"""Builds the programs of programs/ with no edit. Each faults where its comments say, and is
otherwise the program that plain nvcc makes of it."""

import re
from functools import cache
from pathlib import Path

import pytest
from commands import FLAGS, NVCC, STRICT, plain_program, run, start
from markers import PROGRAMS, cases_of, faults_of, marked

FAULTS = [
    pytest.param(program, fault, id=fault.case)
    for program in ("accesses", "ranges", "launches")
    for fault in faults_of(f"{program}.cu")
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Gives a program's folder, and what its checked build printed. Warnings are errors."""

    @cache
    def build(program, *options):
        folder = tmp_path_factory.mktemp(program)
        command = [NVCC, *FLAGS, "--extended-lambda", *STRICT, PROGRAMS / f"{program}.cu", "-o"]
        return folder, run(folder, *options, *command, "checked").succeeded().errors

    return build


@pytest.mark.parametrize(("program", "fault"), FAULTS)
def test_a_fault_is_named(built, program, fault):
    record = start(["./checked", fault.case, "1"], built(program)[0]).fault()
    assert (record["file"], record["line"]) == (str(PROGRAMS / fault.file), fault.line)
    assert record["name"] == fault.name
    assert (record["index"], record["extents"]) == (fault.index, fault.extents)
    if fault.how in ("read", "write"):
        assert (record["kind"], record["access"]) == ("out_of_bounds", fault.how)
    else:
        assert record["kind"] == fault.how


@pytest.mark.parametrize(
    "program", [["accesses"], ["ranges"], ["launches"], ["correct"], ["correct", "--offsets"]]
)
def test_a_correct_run_is_unchanged(built, program):
    folder, _ = built(*program)
    source = f"{program[0]}.cu"
    plain = start([plain_program(source), "all", "0"], folder).succeeded()
    assert plain.output.split()[::2] == cases_of(source)
    checked = start(["./checked", "all", "0"], folder).succeeded()
    assert checked.output == plain.output != ""
    assert "no known bound" not in checked.errors


@pytest.mark.parametrize("program", ["ranges", "launches"])
def test_a_file_that_is_checked_whole_says_so(built, program):
    assert re.search(rf"{program}.cu: (\d+) of \1 accesses checked \(100%\)\n", built(program)[1])


def test_the_accesses_that_are_not_checked_are_listed(built):
    said = re.search(r"(\d+) of (\d+) accesses .* listed in (.*)", built("correct")[1])
    listing = Path(said[3]).read_text().splitlines()
    assert len(listing) == int(said[2]) - int(said[1])
    source = (PROGRAMS / "correct.cu").read_text().splitlines()
    [line] = [number for number, text in enumerate(source, start=1) if "rows[1][TID]" in text]
    expected = "`rows[1][static_cast<int>(threadIdx.x)]` is not checked: the pointer is loaded"
    assert f"{PROGRAMS}/correct.cu:{line}: {expected} from memory" in listing
    assert not [entry for entry in listing if "did not compile" in entry]


@pytest.mark.parametrize(("case", "width"), [("tile_load", 760 * 2), ("tile_store", 312 * 4)])
def test_a_tile_spans_what_its_shape_and_layout_say(built, case, width):
    assert start(["./checked", case, "1"], built("ranges")[0]).fault()["width"] == width


def test_a_report_says_where_its_bound_came_from(built):
    record = start(["./checked", "parameter", "1"], built("accesses")[0]).fault()
    file, line = record["bound_at"].split(":")
    assert "(&y)" in Path(file).read_text().splitlines()[int(line) - 1]
    assert record["bound_note"] == "inferred from the size that was allocated"
    assert (record["function"], record["element_type"]) == ("parameter", "float")


@pytest.mark.parametrize("expected", marked("offsets.cu", "overflows"), ids=lambda each: each[1])
def test_an_offset_that_wraps_is_a_fault_on_request(built, expected):
    line, case, left, operation, right = expected
    record = start(["./checked", case, "1"], built("offsets", "--offsets")[0]).fault()
    assert (record["kind"], record["line"]) == ("offset_overflow", line)
    assert (record["operation"], record["operands"]) == (operation, [int(left), int(right)])
    start(["./checked", case, "1"], built("offsets")[0]).succeeded()


def test_hashes_halos_and_wide_offsets_may_wrap(built):
    folder, _ = built("offsets", "--offsets")
    plain = start([plain_program("offsets.cu"), "meant", "1"], folder).succeeded()
    assert start(["./checked", "meant", "1"], folder).succeeded().output == plain.output
