"""A report speaks of shapes, dtypes and parameters, and a tensor bounds only its own pointer."""

import pytest
from commands import FLAGS, NVCC, STRICT, run, start
from markers import PROGRAMS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    built = tmp_path_factory.mktemp("shapes")
    said = run(built, NVCC, *FLAGS, *STRICT, PROGRAMS / "shapes.cu").succeeded().errors
    assert "shapes.cu: checks on" in said
    return built


def fault(folder, case):
    return start(["./a.out", case], folder).fault()


def test_a_tensor_is_reported_with_its_shape_and_the_other_arguments(folder):
    assert "no known bound" not in start(["./a.out", "right"], folder).succeeded().errors
    record = fault(folder, "columns")
    # 57 * 3 + 2 = 173 = 2 * 60 + 26 * 2 + 1
    assert (record["index"], record["extents"], record["dim"]) == ([2, 26, 1], [2, 30, 2], 0)
    assert (record["name"], record["parameter"]) == ("points", "xyz")
    assert (record["element_type"], record["message"]) == (
        "float32",
        "The flat index is 173, of 120.",
    )
    assert record["arguments"] == (
        'xyz = "points" [2, 30, 2], out = "result" [2, 32], '
        "columns = 3, first = 57, n = 58, scale = 0.1"
    )
    assert 'read of "points" (passed as xyz), dim 0: index 2, extent 2\n' in record["report"]
    assert "hint" not in record


def test_a_thread_with_no_row_gets_the_hint_at_a_guard(folder):
    record = fault(folder, "guard")
    assert record["index"] == [2, 0, 1]
    assert "missing a guard" in record["hint"]


def test_coordinates_follow_the_strides(folder):
    record = fault(folder, "transposed")
    assert (record["index"], record["extents"], record["dim"]) == ([1, 6], [4, 6], 1)
    record = fault(folder, "gaps")
    assert (record["index"], record["extents"]) == ([27], [26])
    assert record["message"] == "The tensor has shape [4, 2]. Its strides are (8, 1)."


def test_a_slice_does_not_bound_an_address_that_may_not_have_come_from_it(folder):
    said = run(folder, "./a.out", "stale").succeeded().errors
    assert said.endswith("ran with unchecked accesses:\n  store: no known bound for cells\n")


def test_the_pointers_of_one_launch_are_not_taken_for_each_other(folder):
    said = start(["./a.out", "pairs"], folder).succeeded().errors
    assert said.count("no known bound") == 1


def test_bytes_from_a_helper_are_counted_as_the_kernel_takes_them(folder):
    record = fault(folder, "helper")
    assert (record["name"], record["parameter"]) == ("rawptr", "cells")
    assert (record["index"], record["extents"], record["element_type"]) == ([10], [10], "float")


def test_a_part_of_an_arena_is_named_by_its_parameter(folder):
    message = fault(folder, "arena")["message"]
    assert message == f"cells points to element 60, so this is cells[{1 << 28}]."


def test_a_crash_gives_the_numbers_of_its_launch(folder):
    message = fault(folder, "crash")["message"]
    assert message.endswith(
        'table = "rawptr" [8 bytes], count = 4000000000, step = -5, rate = 0.25'
    )


def test_a_hint_that_does_not_fit_is_left_out(folder):
    assert "hint" not in fault(folder, "single")
    assert "block" not in fault(folder, "per_thread").get("hint", "")
