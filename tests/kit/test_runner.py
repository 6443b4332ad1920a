"""A step of the GPU kit passes only if it ends as it says that it will."""

import io
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from tools.dev import builds, kit_manifest
from tools.dev.system import ROOT, DevError
from tools.kit import layout, machine, results, timings
from tools.kit.runner import OUT_OF_TIME, Runner, Step

TIME = json.dumps({"record": "kernel_time"})


@pytest.fixture
def file(tmp_path):
    return tmp_path / "timings.jsonl"


@pytest.fixture
def start(file):
    with file.open("w") as opened:
        yield lambda seconds=60, **settings: Runner(
            results.Writer(opened), io.StringIO(), {**os.environ, **settings}, seconds
        )


def shell(script, **options):
    return Step("a step", ["sh", "-c", script], **options)


def failures(runner):
    return [step["failure"] for step in results.of_kind(runner.writer.records, "step")]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize(
    ("script", "status", "failure"),
    [
        ("echo wanted", 0, None),
        ("printf wanted >&2", 0, None),
        ("echo other", 0, "nothing in its output matches wanted"),
        ("echo wanted; exit 3", 0, "expected status 0, got status 3"),
        ("echo wanted; kill -SEGV $$", 0, "expected status 0, got signal 11 (Segmentation fault)"),
        ("echo wanted; exit 1", 1, None),
        ("echo wanted", 1, "expected status 1, got status 0"),
        ("echo wanted; kill -TERM $$", -signal.SIGTERM, None),
        ("echo wanted; exit 15", -signal.SIGTERM, "expected signal 15 (Terminated), got status 15"),
    ],
)
def test_the_wanted_line_is_not_enough(start, script, status, failure):
    runner = start()
    runner.run(shell(script, status=status, prints="wanted"))
    assert failures(runner) == [failure]


@pytest.mark.parametrize("status", [0, -signal.SIGKILL])
def test_a_hang_after_the_wanted_line_fails_and_the_next_step_runs(start, status):
    runner = start()
    runner.run(shell("echo wanted; sleep 600", seconds=0.3, status=status, prints="wanted"))
    runner.run(shell("true"))
    assert failures(runner) == [OUT_OF_TIME, None]


def test_a_step_leaves_no_process_behind(start, tmp_path):
    runner = start()
    runner.run(shell("sleep 600 & echo $! > pid", folder=str(tmp_path)))
    command_line = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")

    def has_ended():
        try:
            return command_line.read_bytes() == b""  # As it is until the process is collected.
        except OSError:
            return True

    assert failures(runner) == [None]
    assert eventually(has_ended)


def test_nothing_runs_past_the_deadline(start, tmp_path):
    runner = start(seconds=0.3)
    runner.run(shell("sleep 600"))
    runner.run(shell("touch started", folder=str(tmp_path)))
    assert failures(runner) == [OUT_OF_TIME] * 2
    assert not (tmp_path / "started").exists()


def test_a_missing_program_fails(start):
    runner = start()
    runner.run(Step("a step", ["no-such-program"]))
    assert failures(runner)[0].startswith("cannot start it")


def test_a_time_is_in_the_file_while_its_step_still_runs(start, file):
    runner = start()
    with ThreadPoolExecutor() as pool:
        step = pool.submit(runner.run, shell(f"echo '{TIME}'; sleep 600", build="checked"))
        was_written = eventually(lambda: "kernel_time" in file.read_text())
        was_running = step.running()
        runner.stop()
    assert (was_written, was_running) == (True, True)
    runner.writer.finish()
    [record] = results.of_kind(results.read(file), "kernel_time")
    assert (record["build"], failures(runner)) == ("checked", [OUT_OF_TIME])


def test_a_step_has_its_own_python_path_and_the_kits(start):
    runner = start(PYTHONPATH="kit")
    runner.run(shell("echo $PYTHONPATH", prints="^own:kit$", environment={"PYTHONPATH": "own"}))
    assert failures(runner) == [None]


def test_a_slow_batch_under_the_sanitizer_leaves_time_for_the_next(start, tmp_path):
    tool = tmp_path / timings.SANITIZER
    tool.write_text('#!/bin/sh\ncase "$*" in *slow) sleep 600;; esac\necho ERROR SUMMARY: 0 errors')
    tool.chmod(0o755)
    runner = start(seconds=4, PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    timings.time_under_sanitizer(runner, [["slow"], ["quick"], ["quick"]])
    assert failures(runner) == [OUT_OF_TIME, None, None]


@pytest.fixture
def on_the_gpus_machine(start, tmp_path, monkeypatch):
    """The kit's own environment, with this checkout for the kit."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    paths = timings.WITH_CHECKOUT["PYTHONPATH"].replace(str(layout.FIXED_ROOT), str(ROOT))
    monkeypatch.setitem(timings.WITH_CHECKOUT, "PYTHONPATH", paths)
    monkeypatch.setattr(layout, "FIXED_ROOT", ROOT)
    return start(**machine.environment(), FAULTLINE_CACHE_DIR=str(tmp_path / "cache"))


def test_the_command_starts_and_fails_a_program_that_it_did_not_check(on_the_gpus_machine):
    step = timings.under_run("a raw program", ["true"], 60)
    on_the_gpus_machine.run(replace(step, status=1, prints="--strict fails this run"))
    assert failures(on_the_gpus_machine) == [None]


@pytest.mark.parametrize(("memory", "size"), [(80e9, 10), (24e9, 3), (4e9, 1)])
def test_each_workload_is_in_one_batch_that_fits(memory, size, monkeypatch):
    monkeypatch.setattr(timings.machine, "CORES", 16)
    names = [f"workload {number:02}" for number in range(30)]
    batches = timings.in_batches(names, {"memory_bytes": memory})
    assert sorted(name for batch in batches for name in batch) == names
    assert set(map(len, batches)) == {size}


def ctest_entry(*command, **properties):
    return builds.Test("test", {"WORKING_DIRECTORY": "/build", **properties}, command)


def test_a_step_names_no_tool_of_the_machine_that_built_it():
    settings = ["FAULTLINE_TEST_NVCC=/here/nvcc", "FAULTLINE_TEST_TOURS=a=b"]
    entry = ctest_entry(sys.executable, "-m", "pytest", ENVIRONMENT=settings)
    step = kit_manifest.step_of(entry, "checked")
    assert step.command == ["python3", "-m", "pytest"]
    assert step.environment == {"FAULTLINE_TEST_TOURS": "a=b"}


def test_a_test_that_ctest_judges_by_its_output_gets_a_status_too():
    step = kit_manifest.step_of(ctest_entry("example", PASS_REGULAR_EXPRESSION=["a.b"]), "checked")
    assert (step.prints, step.status) == ("a.b", 1)


def test_the_parts_of_a_split_test_each_have_cases_and_together_have_all():
    def cases_of(step):
        listing = subprocess.check_output(step.command, text=True)
        return [line for line in listing.splitlines() if "::" in line]

    file = ROOT / "tests/command/test_port.py"
    whole = Step("checked/port", [sys.executable, "-B", "-m", "pytest", "--collect-only", file])
    parts = [cases_of(part) for part in kit_manifest.in_parts(whole)]
    assert len(parts) > 1
    assert all(parts)
    assert sorted(case for part in parts for case in part) == sorted(cases_of(whole))


def test_a_disabled_test_is_not_left_out_in_silence():
    with pytest.raises(DevError, match="checked/test is disabled"):
        kit_manifest.step_of(ctest_entry("test", DISABLED=True), "checked")


def test_the_fixed_root_replaces_only_its_own_link_or_copy(tmp_path, monkeypatch):
    root, kit = tmp_path / "root", tmp_path / "kit"
    monkeypatch.setattr(layout, "FIXED_ROOT", root)
    (kit / layout.MANIFEST).parent.mkdir(parents=True)
    (kit / layout.MANIFEST).touch()
    for _ in range(2):
        layout.link_to_checkout(kit)
        assert root.resolve() == kit.resolve()
        layout.copy_kit(kit)
        assert not root.is_symlink()
    layout.copy_kit(root)
    assert (kit / layout.MANIFEST).exists()

    (root / layout.MANIFEST).rename(root / "another's file")
    with pytest.raises(layout.KitError, match="Remove what is there"):
        layout.copy_kit(kit)
    assert (root / "another's file").exists()
