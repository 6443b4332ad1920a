"""A release build leaves the process alone."""

from subject import play


def test_it_is_silent_and_starts_no_thread_and_installs_no_hook(tmp_path):
    outcome = play("is_correct", quiet=0, on_fault="nonsense", report_dir=tmp_path / "reports")
    assert (outcome.status, outcome.lines, outcome.err) == (0, ["no thread, no hooks"], "")
    assert not list(tmp_path.iterdir())


def test_it_allocates_nothing():
    assert play("uses_the_host_calls").lines == ["0"]


def test_check_passes_a_cuda_error_on():
    outcome = play("faults_unchecked")
    assert outcome.lines[0].startswith("CUDA error: an illegal memory access was encountered")
    assert "Faultline" not in outcome.out


def test_check_launch_sees_a_launch_error():
    assert play("launches_badly").lines[0].startswith("CUDA error: invalid")
