"""What a report holds, and what happens when its settings or its texts are bad."""

import os
import pty
import re
import resource
import signal
import subprocess

import jsonschema
import pytest
from subject import (
    HEADLINE,
    LAUNCHES,
    PROGRAM,
    RANK_VARIABLES,
    SCHEMA,
    emulator_only,
    environment,
    parse,
    play,
    records_in,
)


def test_every_kind_fits_the_schema(tmp_path):
    outcome = play("kinds", on_fault="exit_thread", report_dir=tmp_path)
    records = {r["thread"][0]: r for r in records_in(tmp_path)}
    play("kinds_of_launch", program=LAUNCHES, on_fault="exit_thread", report_dir=tmp_path / "more")
    kinds = [records[n]["kind"] for n in range(7)]
    kinds += [r["kind"] for r in records_in(tmp_path / "more") if r["kind"] not in kinds]
    assert [*kinds, records[8]["kind"]] == SCHEMA["properties"]["kind"]["enum"]
    assert records[0]["index"] == [str(2**63 - 1)]
    assert (records[1]["width"], records[1]["alignment"]) == (8, 8)
    assert (records[2]["operands"], records[2]["value"]) == ([2, 2**31 - 1], -2)
    assert (records[4]["value"], records[4]["range"]) == ("NaN", [0, "Infinity"])
    assert records[6]["operands"] == [6, "NaN", str(2**64 - 1)]
    assert "more threads than the array has elements" in records[7]["hint"]
    assert outcome.err.count("faultline: ") == 9


@pytest.mark.parametrize("damage", [{"kind": "other"}, {"index": [1.5]}, {"block": [0]}])
def test_the_schema_refuses_a_bad_record(damage, tmp_path):
    play("returns", report_dir=tmp_path)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**records_in(tmp_path)[0], **damage}, SCHEMA)


def test_faults_are_listed_first_to_last_with_their_counts():
    outcome = play("in_order", on_fault="exit_thread")
    assert outcome.lines == ["c: 2", "a: 3", "b: 1"]
    assert outcome.err.index('"c"') < outcome.err.index('"a"') < outcome.err.index('"b"')


def test_a_host_fault_goes_to_its_catcher_and_the_folder(tmp_path):
    outcome = play("host_fault", report_dir=tmp_path)
    assert (outcome.lines, outcome.err) == (["caught"], "")
    assert [(r["space"], r["device"]) for r in records_in(tmp_path)] == [("host", -1)]


def test_where_a_pointer_was_formed_fits_the_schema(tmp_path):
    play("moved", on_fault="exit_thread", report_dir=tmp_path)
    assert ["stress.cu:" in r["formed_at"] for r in records_in(tmp_path)] == [True, True]


def test_a_note_on_a_binding_reaches_the_record_and_the_report(tmp_path):
    outcome = play("notes", on_fault="exit_thread", report_dir=tmp_path)
    assert [(r["element_type"], r.get("bound_note")) for r in records_in(tmp_path)] == [
        ("int", "first note"),
        ("int", "second note"),
        ("int", None),
        ("float", "first note"),
    ]
    assert outcome.err.count("\n  size  ") == 2
    assert "bound at notes.cu:1\n  size  second note\n  by " in outcome.err
    assert "  size  first note" in outcome.lines


@pytest.mark.parametrize("scenario", ["returns", "host_fault"])
@pytest.mark.parametrize("first", range(len(RANK_VARIABLES)))
def test_the_rank_comes_from_the_innermost_launcher(first, scenario, tmp_path):
    ranks = {name: n for n, name in enumerate(RANK_VARIABLES) if n >= first}
    play(scenario, report_dir=tmp_path, **ranks)
    assert [r["process_rank"] for r in records_in(tmp_path)] == [first]


@pytest.mark.parametrize("text", ["", "-1", "chief", "3x", "1.5", "9" * 30])
def test_what_is_not_a_rank_is_skipped(text, tmp_path):
    play("returns", report_dir=tmp_path / "alone", RANK=text)
    play("returns", report_dir=tmp_path / "slurm", RANK=text, SLURM_PROCID=12)
    assert "process_rank" not in records_in(tmp_path / "alone")[0]
    assert records_in(tmp_path / "slurm")[0]["process_rank"] == 12


@pytest.mark.parametrize(("settings", "colour"), [({}, True), ({"NO_COLOR": 1}, False)])
def test_colour_on_a_terminal(settings, colour):
    ours, theirs = pty.openpty()
    env = environment(TERM="xterm", **settings)
    subprocess.run([PROGRAM, "returns"], env=env, stderr=theirs, check=True)
    shown = os.read(ours, 4096)
    assert b"out-of-bounds" in shown
    assert (b"\x1b[" in shown) == colour
    assert "\x1b" not in play("returns", TERM="xterm").err


def test_colour_goes_on_the_headline_and_labels_and_is_not_stored(tmp_path):
    ours, theirs = pty.openpty()
    env = environment(TERM="xterm", report_dir=tmp_path)
    subprocess.run([PROGRAM, "returns"], env=env, stderr=theirs, check=True)
    shown = os.read(ours, 4096).decode().replace("\r\n", "\n")
    headline = HEADLINE.removeprefix("faultline: ")
    assert shown.startswith(f"\x1b[1;31mfaultline:\x1b[0m \x1b[1m{headline}\x1b[0m\n")
    labels = re.findall(r"\n  \x1b\[36m(.{5})\x1b\[0m ", shown)
    assert labels == ["at   ", "|    ", "index", "by   ", "hint "]
    assert re.sub(r"\x1b\[[0-9;]+m", "", shown) == records_in(tmp_path)[0]["report"] + "\n"


def test_a_stored_report_has_its_own_count_when_the_line_faults_again(tmp_path):
    outcome = play("faults_again", on_fault="exit_thread", report_dir=tmp_path)
    [stored] = records_in(tmp_path)
    assert outcome.err == stored["report"] + "\n"
    assert stored["count"] == 2
    assert "first of 2 faults" in stored["report"]
    latest = parse(outcome.out)
    assert latest["count"] == 5
    assert latest["report"] == stored["report"].replace("first of 2", "first of 5")


def test_a_record_stays_small_with_the_longest_texts(tmp_path):
    """A control character takes six bytes in a field, and five in the report."""
    name = "\x01" * 250
    (tmp_path / "text").write_text(name)
    (tmp_path / name).write_text(("\x01" * 150 + ",\n") * 4 + "\x01" * 2**20)
    reports = tmp_path / "reports"
    play("text_from_file", "text", "3", cwd=tmp_path, on_fault="exit_thread", report_dir=reports)
    assert records_in(reports)[1]["report"].count("\n  |     \\x01") == 4
    assert max(map(len, next(reports.iterdir()).read_bytes().splitlines())) < 16 * 1024


def test_a_checked_build_says_so_once():
    assert play("is_correct", quiet=0).err.count("this is a checked build") == 1
    assert play("is_correct", quiet="Yes").err == ""


@pytest.mark.parametrize(
    "text",
    [b'say "hi"\\', b"one\nfaultline: two", b"\x1b[2J\x07\x7f", b"%s%n%d", "größe 張量".encode()],
)
def test_odd_text_stays_text(text, tmp_path):
    (tmp_path / "text").write_bytes(text)
    outcome = play("text_from_file", tmp_path / "text", on_fault="exit_thread", report_dir=tmp_path)
    from_host, from_device = records_in(tmp_path)
    assert from_host["name"] == from_device["name"] == from_device["file"] == text.decode()
    assert all(line.isprintable() for line in outcome.err.split("\n"))
    assert sum(line.startswith("faultline: ") for line in outcome.err.split("\n")) == 2


def test_invalid_utf8_is_replaced(tmp_path):
    (tmp_path / "text").write_bytes(b"a\xff\xc0\x80b\xe2\x82")
    outcome = play("text_from_file", tmp_path / "text", on_fault="exit_thread", report_dir=tmp_path)
    assert {r["name"] for r in records_in(tmp_path)} == {"a\ufffd\ufffd\ufffdb\ufffd\ufffd"}
    assert r'"a\xff\xc0\x80b\xe2\x82"' in outcome.err


def test_a_megabyte_is_cut_with_a_mark(tmp_path):
    text = "start" + "x" * 2**20 + "end.cu"
    (tmp_path / "text").write_text(text)
    play("text_from_file", tmp_path / "text", on_fault="exit_thread", report_dir=tmp_path)
    from_host, from_device = records_in(tmp_path)
    assert from_host["name"] == from_device["name"] == from_device["function"] == text[:127] + "..."
    assert from_device["file"] == "..." + text[-255:]


def test_a_missing_folder_is_created(tmp_path):
    play("returns", report_dir="runs/7/faults", cwd=tmp_path)
    assert len(records_in(tmp_path / "runs/7/faults")) == 1


def test_an_unwritable_folder_gets_one_warning(tmp_path):
    (tmp_path / "file").touch()
    outcome = play("in_order", on_fault="exit_thread", report_dir=tmp_path / "file/reports")
    assert outcome.err.count("cannot write") == 1
    assert outcome.err.count("faultline: out-of-bounds") == 3


def test_a_full_folder_gets_one_warning_and_no_half_record(tmp_path):
    play("returns", report_dir=tmp_path / "sample")
    room = next((tmp_path / "sample").iterdir()).stat().st_size * 3 // 2

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    outcome = play("in_order", on_fault="exit_thread", report_dir=tmp_path, before=limit_files)
    assert outcome.err.count("cannot write") == 1
    assert outcome.err.count("faultline: out-of-bounds") == 3
    assert len(records_in(tmp_path)) == 1
    assert next(tmp_path.glob("*.jsonl")).read_text().endswith("}\n")


def test_an_unknown_value_lists_the_valid_ones():
    outcome = play("returns", on_fault="carry_on", hooks="maybe")
    assert '"carry_on", which is not one of trap, exit_thread. Using trap.' in outcome.err
    assert 'FAULTLINE_HOOKS is "maybe", which is not one of 0, 1' in outcome.err
    assert HEADLINE in outcome.err


def test_letter_case_does_not_matter():
    assert play("recovers", on_fault="Exit_THREAD").lines == ["wrote 1"]


@emulator_only
def test_no_driver():
    outcome = play("checks", CUDA_EMULATOR_DEVICES=0)
    assert outcome.lines[0].startswith("CUDA error: CUDA driver version is insufficient")
    assert outcome.err == ""  # A binding does not try to start CUDA, and fl::init does.
    outcome = play("binds_nothing", "but calls init", CUDA_EMULATOR_DEVICES=0)
    assert outcome.err.count("cannot set up fault reporting: CUDA driver version") == 1


@emulator_only
def test_no_memory_for_the_channel():
    outcome = play("returns", CUDA_EMULATOR_PINNED_LIMIT=4096)
    assert outcome.err.count("cannot set up fault reporting: out of memory") == 1
    assert "index 4, extent 4" in outcome.out
