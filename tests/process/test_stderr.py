"""Whatever stderr is, the record arrives, and writing the report neither kills nor hangs."""

import contextlib
import os
import resource
import signal
import subprocess
import time

import pytest
from subject import HEADLINE, PROGRAM, environment, records_in


def start(*scenario, stderr, before=None, **settings):
    return subprocess.Popen(
        [PROGRAM, *scenario],
        env=environment(**settings),
        stdout=subprocess.PIPE,
        stderr=stderr,
        preexec_fn=before,
        text=True,
    )


@pytest.fixture
def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def full_pipe(*, blocking):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"-")
    os.set_blocking(writer, blocking)
    return reader, writer


def wait_for_record(folder, program):
    while program.poll() is None and not records_in(folder):
        time.sleep(0.02)
    assert [r["name"] for r in records_in(folder)] == ["x"]


@pytest.mark.parametrize(
    ("scenario", "status"), [("returns", 0), ("checks", 0), ("is_aborted", -signal.SIGABRT)]
)
def test_a_broken_pipe(scenario, status, broken_pipe, tmp_path):
    with start(scenario, stderr=broken_pipe, report_dir=tmp_path, quiet=0) as program:
        assert program.wait() == status
    assert [r["name"] for r in records_in(tmp_path)] == ["x"]


@pytest.mark.parametrize(
    ("arguments", "printed"), [([], "not pending"), (["raise it first"], "pending")]
)
def test_only_the_signal_of_our_write_is_taken(arguments, printed, broken_pipe):
    with start("has_a_signal_pending", *arguments, stderr=broken_pipe) as program:
        assert program.stdout.read().strip() == printed


def test_a_limit_on_the_size_of_files(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    log = tmp_path / "log"
    with (
        log.open("w") as stderr,
        start("returns", stderr=stderr, before=limit, report_dir=tmp_path) as program,
    ):
        assert program.wait() == 0
    assert log.stat().st_size == 20
    assert [file.stat().st_size for file in tmp_path.glob("*.jsonl")] == [0]


@pytest.mark.parametrize("scenario", ["returns", "checks", "is_aborted"])
@pytest.mark.parametrize("blocking", [False, True], ids=["non-blocking", "blocking"])
def test_a_full_pipe_gets_the_report_once_it_is_read(scenario, blocking, tmp_path):
    reader, writer = full_pipe(blocking=blocking)
    with start(scenario, stderr=writer, report_dir=tmp_path) as program, os.fdopen(reader) as pipe:
        os.close(writer)
        wait_for_record(tmp_path, program)
        time.sleep(0.2)
        assert pipe.read().count(HEADLINE) == 1


def test_a_full_pipe_that_nobody_reads_does_not_hang_the_exit(tmp_path):
    reader, writer = full_pipe(blocking=False)
    with start("returns", stderr=writer, report_dir=tmp_path) as program:
        assert program.wait(timeout=120) == 0
    assert len(records_in(tmp_path)) == 1
    os.close(reader)
    os.close(writer)


def test_a_report_is_kept_for_a_reader_that_comes_later_than_the_write_waits():
    reader, writer = full_pipe(blocking=False)
    with start("checks_and_waits", stderr=writer) as program, os.fdopen(reader) as pipe:
        os.close(writer)
        try:
            assert program.stdout.readline() == "checked\n"
            assert pipe.readline().lstrip("-") == HEADLINE + "\n"
        finally:
            program.kill()
