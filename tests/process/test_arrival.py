"""The report arrives, once, however the program ends and wherever the fault comes from."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from subject import FOLDER, HEADLINE, PROGRAM, emulator_only, environment, play, records_in

from tests.support.skips import not_applicable

ABORTED = -signal.SIGABRT


@pytest.mark.parametrize(
    ("scenario", "status"),
    [
        ("returns", 0),
        ("exits", 5),
        ("exits_quickly", 6),
        ("throws", ABORTED),
        ("leaves_error_uncaught", ABORTED),
        ("is_aborted", ABORTED),
        ("is_told_to_end", -signal.SIGTERM),
        ("ignores_a_request_to_end", 0),
        ("passes_on_a_request_to_end", 0),
        ("resets", 0),
        ("forks", 0),
        # A real runtime may have shut down by then, and launch nothing.
        pytest.param("destroys_a_global", 0, marks=emulator_only),
        ("destroys_a_local_static", 0),
        ("runs_an_earlier_atexit_handler", 0),
        ("aborts_after_its_main_thread_has_ended", ABORTED),
        ("checks", 0),
    ],
)
def test_every_ending(scenario, status, tmp_path):
    outcome = play(scenario, status=status, report_dir=tmp_path)
    assert outcome.err.count(HEADLINE) == 1
    assert "|     p[index] = 1;  // faults" in outcome.err
    assert [(r["name"], r["index"]) for r in records_in(tmp_path)] == [("x", [4])]


def test_a_program_that_hangs(tmp_path):
    env = environment(report_dir=tmp_path)
    with subprocess.Popen(
        [PROGRAM, "hangs"], env=env, stderr=subprocess.PIPE, text=True
    ) as program:
        while program.poll() is None and not records_in(tmp_path):
            time.sleep(0.05)
        assert program.poll() is None
        program.kill()
        assert program.stderr.read().count(HEADLINE) == 1


@emulator_only  # A driver has threads of its own.
@not_applicable(PROGRAM.name == "subject_thread", "ThreadSanitizer has a thread too")
def test_the_watcher_does_not_keep_a_process_alive():
    outcome = play("ends_its_main_thread", timeout=60)
    assert (outcome.status, outcome.err.count(HEADLINE)) == (0, 1)


def test_a_record_outlives_a_foreign_illegal_access():
    assert play("dies_afterwards", on_fault="exit_thread").err.count(HEADLINE) == 1


def test_earlier_handlers_still_run():
    outcome = play("has_handlers", status=7)
    assert outcome.lines == ["terminate", "signal"]
    assert outcome.err.count(HEADLINE) == 1
    assert "unrelated" in play("throws", status=ABORTED).err


def test_a_forked_child_inherits_no_fault():
    assert play("forks").lines == ["child 0"]


@not_applicable(PROGRAM.name == "subject_thread", "it defers signals")
@pytest.mark.parametrize(("ending", "status"), [("abort", ABORTED), ("exit", 9)])
def test_a_signal_in_the_middle_of_a_binding_still_gets_the_report(ending, status):
    """The signal finds the binding table locked in most runs, but not in all."""
    for _ in range(5):
        outcome = play("is_signalled_while_binding", ending, status=status, timeout=60)
        assert outcome.err.count(HEADLINE) == 1


def test_check_throws_the_report():
    outcome = play("checks")
    assert outcome.lines[0] == HEADLINE
    assert outcome.lines[-1].startswith("faults 1, status 7")
    assert "launch before" not in outcome.out


def test_check_launch_adds_its_site(tmp_path):
    outcome = play("checks_launch", report_dir=tmp_path)
    site = records_in(tmp_path)[0]["launched_at"]
    file, line = site.rsplit(":", 1)
    assert "// the launch site" in Path(file).read_text().splitlines()[int(line) - 1]
    assert site in outcome.out
    assert site in outcome.err


PLACES_TO_LOOK = [
    "C arrays",
    "&p[i]",
    "member arrays",
    "freed",
    "unchecked kernels",
    "faultline check",
]


def says_where_to_look(outcome):
    found = {place in outcome.out for place in PLACES_TO_LOOK}
    assert len(found) == 1
    return found.pop()


@pytest.mark.parametrize("scenario", ["faults_unchecked", "crashes_at_a_launch_check"])
def test_a_crash_that_no_check_saw_says_where_to_look(scenario):
    outcome = play(scenario)
    assert outcome.lines[0].startswith("CUDA error: an illegal memory")
    assert "may still come from checked code" in outcome.out
    assert says_where_to_look(outcome)
    assert outcome.lines[-1].startswith("faults 0")


def test_a_crash_with_no_channel_says_where_to_look():
    outcome = play("crashes_without_channel")
    assert "Call fl::init()" in outcome.out
    assert says_where_to_look(outcome)


def test_a_fault_that_left_the_context_alive_does_not_hide_a_crash():
    assert says_where_to_look(play("faults_and_then_crashes", on_fault="exit_thread"))
    assert not says_where_to_look(play("faults_and_then_crashes", on_fault="trap"))


def test_an_error_that_is_no_crash_is_passed_on():
    outcome = play("launches_badly")
    assert outcome.lines[0].startswith("CUDA error: invalid")
    assert "  No access that Faultline checks has faulted." in outcome.lines
    assert not says_where_to_look(outcome)
    assert outcome.lines[-1].startswith("faults 0")


@pytest.mark.parametrize(
    ("status", "is_crash"),
    [
        pytest.param(2, False, id="out of memory"),
        pytest.param(701, False, id="out of resources"),
        pytest.param(702, False, id="timeout"),
        pytest.param(704, False, id="peer access already enabled"),
        pytest.param(710, False, id="assert"),
        pytest.param(716, True, id="misaligned address"),
        pytest.param(717, True, id="invalid address space"),
        pytest.param(719, True, id="launch failure"),
    ],
)
def test_only_a_crash_gets_advice(status, is_crash):
    outcome = play("is_given_status", str(status))
    assert says_where_to_look(outcome) == ("may not have been set up" in outcome.out) == is_crash


def test_setting_up_does_not_eat_a_pending_error():
    assert play("binds_with_an_error_pending").lines == ["still pending"]


def test_with_no_channel_the_kernel_prints_once_and_traps():
    outcome = play("binds_nothing")
    assert outcome.out.count('faultline: out_of_bounds fault in "tile" at') == 1
    assert "index 4, extent 4" in outcome.out
    assert "fl::init()" in outcome.out
    assert outcome.lines[-1] == "stopped"
    assert 'out-of-bounds access to "tile"' in play("binds_nothing", "but calls init").err


def test_exit_thread_keeps_the_context():
    assert play("recovers", on_fault="exit_thread").lines == ["wrote 1"]


def test_threads_and_streams():
    outcome = play("threads_and_streams", on_fault="exit_thread")
    assert sorted(outcome.lines) == [f"stream {n}: 20" for n in range(8)]
    assert outcome.err.count("faultline: out-of-bounds") == 8


def test_one_line_in_two_files_is_one_fault():
    assert play("two_files", on_fault="exit_thread").lines == ["x: 2", "y: 1"]


@emulator_only
def test_each_device_has_a_channel(tmp_path):
    play("devices", report_dir=tmp_path, CUDA_EMULATOR_DEVICES=3)
    found = sorted((r["device"], r["name"]) for r in records_in(tmp_path))
    assert found == [(0, "on 0"), (1, "on 1"), (2, "on 2")]


def test_plugins_share_one_state_with_the_program(tmp_path):
    a, b = FOLDER / "libplugin_a.so", FOLDER / "libplugin_b.so"
    outcome = play("plugins", a, b, a, on_fault="exit_thread", report_dir=tmp_path, quiet=0)
    assert outcome.lines == [f"the plugin sees {n}" for n in (1, 2, 3)]
    assert outcome.err.count("this is a checked build") == 1
    names = [r["name"] for r in records_in(tmp_path)]
    assert names == ["plugin 0", "plugin 1", "plugin 2", "after dlclose"]


def test_plugins_share_one_state_in_a_program_that_knows_nothing_of_faultline():
    script = """import ctypes, _ctypes, sys
for path in sys.argv[1:]:
    plugin = ctypes.CDLL(path)
    print(plugin.overrun_elsewhere(path.encode()[-4:]))
    _ctypes.dlclose(plugin._handle)"""
    command = [sys.executable, "-c", script, FOLDER / "libplugin_a.so", FOLDER / "libplugin_b.so"]
    env = environment(on_fault="exit_thread")
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["1", "2"]
    assert result.stderr.count("faultline: out-of-bounds") == 2


def test_a_graph_whose_capture_made_the_first_binding():
    outcome = play("graph", on_fault="exit_thread")
    assert outcome.lines == ["3", "6", "3"]
    assert outcome.err.count('access to "captured name"') == 2


def test_processes_share_a_folder(tmp_path):
    env = environment(report_dir=tmp_path)
    programs = [subprocess.Popen([PROGRAM, "returns"], env=env) for _ in range(4)]
    assert [program.wait() for program in programs] == [0] * 4
    assert len(list(tmp_path.iterdir())) == 4
    assert {r["pid"] for r in records_in(tmp_path)} == {program.pid for program in programs}


def test_hooks_can_be_declined():
    assert play("is_correct").lines == ["thread, hooks"]
    assert play("is_correct", hooks=0).lines == ["no thread, no hooks"]
    assert play("is_aborted", status=ABORTED, hooks=0).err == ""
    assert play("checks", hooks=0).lines[0] == HEADLINE
