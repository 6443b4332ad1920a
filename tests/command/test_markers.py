"""A mistake in a marker of programs/ is an error, and never drops a case in silence."""

import shutil

import pytest
from markers import (
    MARKED,
    PROGRAMS,
    UNMARKED,
    Fault,
    MarkerError,
    faults_of,
    markers_in,
    markers_of,
)

PARAMETER = "// faults in parameter: write y[64] of [64]"


def test_every_file_is_read_by_some_test_or_has_no_markers():
    headers = [header for program in MARKED.values() for header in program.headers]
    assert sorted(file.name for file in PROGRAMS.glob("[!.]*")) == sorted(
        [*MARKED, *headers, *UNMARKED]
    )
    assert all(markers_of(program) for program in MARKED)
    assert [each for name in UNMARKED for each in markers_in(PROGRAMS / name, ())] == []


def test_a_marker_gives_its_place_and_its_fault():
    faults = {fault.case: fault for fault in faults_of("accesses.cu")}
    lines = (PROGRAMS / "accesses.cu").read_text().splitlines()
    [line] = [number for number, text in enumerate(lines, start=1) if text.endswith(PARAMETER)]
    assert faults["parameter"] == Fault("parameter", "accesses.cu", line, "write", "y", [64], [64])
    assert faults["in_a_header"].file == "helpers.cuh"
    assert faults["in_braces"].line == faults["struct_member"].line


@pytest.mark.parametrize(
    ("program", "right", "wrong", "message"),
    [
        ("accesses.cu", PARAMETER, PARAMETER.replace("faults", "fualts"), "is not a marker"),
        ("accesses.cu", PARAMETER, PARAMETER.replace("faults", "Faults") + ".", "is not a marker"),
        ("accesses.cu", PARAMETER, PARAMETER.replace(":", ""), "is not a marker"),
        ("accesses.cu", PARAMETER, PARAMETER.replace("write", "writes"), "is not a marker"),
        ("accesses.cu", PARAMETER, PARAMETER.replace(" of [64]", ""), "is not a marker"),
        ("accesses.cu", PARAMETER, "\n" + PARAMETER, "is not a marker"),
        ("accesses.cu", PARAMETER, "", "no marker names these cases: parameter"),
        ("accesses.cu", PARAMETER, f"/* {PARAMETER[3:]} */", "these cases: parameter"),
        ("accesses.cu", "faults in parameter", "faults in paramter", "these cases: parameter"),
        ("accesses.cu", "member, in_braces", "member", "these cases: in_braces"),
        ("accesses.cu", "faults in arrow", "faults in arrow, walking", "never run: walking"),
        ("accesses.cu", "CASE_OF(arrow),", "", "never run: arrow"),
        ("escapes.cu", "// faults in helper", "// fault in helper", "is not a marker"),
        ("offsets.cu", "overflows in stepping", "overflow in stepping", "is not a marker"),
        ("offsets.cu", "// overflows in stepping: 1 + 4294967295", "", "these cases: stepping"),
        ("refusals.cu", "refused: only_numbers", "refuses: only_numbers", "is not a marker"),
        ("refusals.cu", "  // crashes", "", "no marker of these forms: crashes"),
        ("gaps.cu", "// c_array: tile", "// carray: tile", "is not a marker"),
        ("gaps.cu", "; c_array: weights", "; array: weights", "is not a marker"),
        ("gaps.cu", "(x);  // chosen", "(x);  // choice", "is not a marker"),
        ("gaps.cu", "// c_array: tile", "// faults in arrays", "is not a marker"),
    ],
)
def test_a_mistake_is_an_error(tmp_path, program, right, wrong, message):
    folder = shutil.copytree(PROGRAMS, tmp_path / "programs")
    text = (folder / program).read_text()
    assert text.count(right) == 1
    (folder / program).write_text(text.replace(right, wrong))
    with pytest.raises(MarkerError, match=message):
        markers_of(program, folder)
