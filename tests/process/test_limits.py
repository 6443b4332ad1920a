"""Memory stays bounded under floods of faults, bindings and launches, and any loss is shown."""

import re

from subject import LAUNCHES, parse, play, records_in

MIB = 1024  # The subject counts in KiB.


def test_a_million_threads_at_more_lines_than_there_are_slots(tmp_path):
    outcome = play("crowd", on_fault="exit_thread", report_dir=tmp_path)
    *lines, growth = outcome.lines
    records = [parse(line) for line in lines]
    assert len(records) == len(records_in(tmp_path)) == 64
    for r in records:
        assert r["line"] == (r["block"][0] * 250 + r["thread"][0]) % 100 + 1
        assert (r["name"], r["file"], r["index"], r["lost"]) == ("x", "lines.cu", [4], 360000)
    assert [r["count"] for r in records] == [10001] + [10000] * 63
    shown = re.findall(r"(\d+) more faults? at other lines could not be recorded", outcome.err)
    assert sum(map(int, shown)) == 360000
    assert int(growth) < 64 * MIB  # Nearly all of it is the emulator's threads.


def test_ten_million_bindings_of_one_name(tmp_path):
    outcome = play("many_bindings", "same", on_fault="exit_thread", report_dir=tmp_path)
    assert int(outcome.out) < MIB
    assert [r["name"] for r in records_in(tmp_path)] == ["first", "last"]


def test_ten_million_new_names(tmp_path):
    outcome = play("many_bindings", "new", on_fault="exit_thread", report_dir=tmp_path)
    assert int(outcome.out) < 20 * MIB
    names = [r["name"] for r in records_in(tmp_path)]
    assert names == ["first", "(name not kept: over 65536 distinct bindings)"]


def test_ten_million_launches():
    """On the emulator they would take minutes, so their calls of the runtime do nothing."""
    kernels, growth = play("launches_many_times", "instant", "10000000", program=LAUNCHES).lines
    assert int(kernels) == 3 * 10**7
    assert int(growth) < MIB


def test_launches_that_run():
    kernels_not_launched, growth = play(
        "launches_many_times", "real", "20000", program=LAUNCHES
    ).lines
    assert int(kernels_not_launched) == 0
    assert int(growth) < MIB / 4
