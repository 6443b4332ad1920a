"""The values behind PyTorch's asserts, on both sides of each limit, and what made a NaN."""

import math

import pytest
import torch

from tests.pytorch.operator_programs.limits import LIMITS
from tests.pytorch.runs import check, check_children, place_in, place_of

# The operator, the tensor in which it made a NaN, and the first such element.
MAKERS = {
    "change_detection": ("aten::div", "result", [1, 0, 2, 3]),
    "long_before_the_crash": ("aten::log", "result", [1]),
    "in_backward": ("SqrtBackward0", "gradient", [0, 0]),
    "in_place_in_a_list": ("aten::_foreach_div_", "input[1]", [1]),
    "into_an_output_that_held_nans": ("aten::sqrt", "result", [1]),
    "in_graph": ("aten::sqrt", "result", [0]),
    "under_vmap": ("aten::log", "result", [1]),
    "in_triton": ("root", "y", [2]),
}
NOT_FROM_FINITE_INPUTS = {
    "from_an_infinity": "aten::softmax at {} made a NaN from an input that held an infinity.",
    "from_the_data": "aten::copy_ at {} passed on a NaN that no operator was seen to make.",
}
HARMLESS = ["none_is_made", "masked_in_a_backward_formula"]


@pytest.fixture(scope="module")
def bad_runs(operator_programs):
    return check_children(operator_programs, f"limits.py bad {' '.join(LIMITS)}")[0]


def test_the_last_valid_values_run_with_no_record(operator_programs):
    output = check(operator_programs, "limits.py good").succeeded().output
    assert int(output) == sum(len(limit.good) for limit in LIMITS.values())


@pytest.mark.parametrize("name", LIMITS)
def test_the_first_invalid_values_are_named(bad_runs, name):
    limit, runs = LIMITS[name], [run for run in bad_runs if run["name"] == name]
    assert [run["died"] for run in runs] == [True] * len(limit.bad)
    for run, value in zip(runs, limit.bad):
        [record] = run["records"]
        assert (record["kind"], record["name"], record["index"]) == (
            "bad_value",
            limit.argument,
            limit.index,
        )
        found = float(record["value"])
        assert found == value or (math.isnan(found) and math.isnan(value))
        largest = torch.finfo(torch.float32).max if "multinomial" in name else str(2**63 - 1)
        assert record["range"] == [largest if end is None else end for end in limit.valid]


@pytest.fixture(scope="module")
def nans(operator_programs):
    names = [
        *MAKERS,
        *NOT_FROM_FINITE_INPUTS,
        "crash_with_no_nan",
        *HARMLESS,
        "after_a_masked_one",
        "uninitialised",
    ]
    children, result = check_children(operator_programs, f"nans.py {' '.join(names)}", "--nans")
    assert [child["name"] for child in children] == names, result.errors
    return {child["name"]: child for child in children}


@pytest.mark.parametrize("name", MAKERS)
def test_the_first_nan_from_finite_inputs_is_named(operator_programs, nans, name):
    first = nans[name]["records"][0]
    assert (first["kernel"], first["name"], first["index"]) == MAKERS[name]
    assert (first["kind"], first["value"]) == ("bad_value", "NaN")
    assert place_in(first) == place_of(operator_programs, "nans.py", name)
    assert len(nans[name]["records"]) == (2 if nans[name]["error"] else 1)


def test_a_nan_probability_leads_back_to_its_division(operator_programs):
    result = check(operator_programs, "nans.py change_detection", "--nans")
    division, loss = result.records
    at_division = place_of(operator_programs, "nans.py", "change_detection")
    assert division["python_calls"][0].startswith(
        place_of(operator_programs, "nans.py", "calls the model")
    )
    assert (loss["name"], loss["index"], loss["value"]) == ("input", [1, 0, 2, 3], "NaN")
    assert place_in(loss) == place_of(operator_programs, "nans.py", "takes the loss")
    assert loss["hint"].startswith(f"Before this, aten::div at {at_division} made the first NaN")
    last_words = result.errors.partition("faultline: the first 2 faults")[2]
    assert division["report"] in last_words
    assert loss["report"] in last_words


@pytest.mark.parametrize("name", NOT_FROM_FINITE_INPUTS)
def test_any_other_nan_is_only_mentioned(operator_programs, nans, name):
    [crash] = nans[name]["records"]
    line = place_of(operator_programs, "nans.py", name)
    assert NOT_FROM_FINITE_INPUTS[name].format(line) in crash["hint"]


def test_a_nan_that_is_masked_hides_no_later_one(operator_programs, nans):
    masked, real = nans["after_a_masked_one"]["records"]
    assert place_in(masked) == place_of(operator_programs, "nans.py", "is masked")
    assert (place_in(real), real["index"]) == (
        place_of(operator_programs, "nans.py", "after_a_masked_one"),
        [1],
    )


@pytest.mark.parametrize("name", ["crash_with_no_nan", "uninitialised"])
def test_a_crash_says_that_no_nan_was_made_before_it(nans, name):
    [crash] = nans[name]["records"]
    assert crash["hint"].endswith("No operator had made a NaN before this.")


@pytest.mark.parametrize("name", HARMLESS)
def test_a_nan_that_is_no_operators_result_gives_no_record(nans, name):
    assert (nans[name]["error"], nans[name]["records"]) == ("", [])
