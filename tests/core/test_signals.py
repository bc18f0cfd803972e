"""A signal ends all that a stage started, with a report and no traceback."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.cli import COMMAND
from tests.support.dists import make_wheel
from tests.support.projects import PROJECT, write
from wheel_release.core.signals import Interrupts
from wheel_release.system import process
from wheel_release.system.parallel import core_count

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals or devices")

# One child ignores SIGTERM, one leaves the process group, and one loses its parent.
STUBBORN_BACKEND = """
import os, subprocess, time

def build_wheel(*arguments, **options):
    start = lambda script, **how: subprocess.Popen(["sh", "-c", script], **how)
    start('trap "" TERM INT HUP; echo $$ >> "$PIDS"; exec sleep 300')
    start('echo $$ >> "$PIDS"; exec env -i sleep 300', start_new_session=True)
    start('sleep 300 & echo $! >> "$PIDS"')
    time.sleep(300)
"""
IN_TREE = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_running(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def start(*arguments, **options):
    command = [*COMMAND, *map(str, arguments), "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes, **options)


def assert_interrupted(child):
    output, log = child.communicate(timeout=120)
    assert "Traceback" not in log
    assert child.returncode == 130
    assert [finding["id"] for finding in json.loads(output)["findings"]] == ["interrupted"]


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_builds_whole_tree_ends(tmp_path, name):
    files = {"pyproject.toml": IN_TREE + PROJECT, "backend.py": STUBBORN_BACKEND}
    pids = write(tmp_path, {"pids": ""}) / "pids"
    child = start(
        *("build-dist", "--only=wheel", "--no-isolation", "--python", sys.executable),
        cwd=write(tmp_path / "demo", files),
        env=os.environ | {"PIDS": str(pids)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # tests may be under nohup
    )
    wait_until(lambda: len(pids.read_text().split()) == 3)
    for _ in range(3):  # as `timeout` and an impatient user do
        child.send_signal(getattr(signal, name))
    assert_interrupted(child)
    wait_until(lambda: not any(is_running(int(pid)) for pid in pids.read_text().split()))


@posix_only
@pytest.mark.skipif(core_count() < 2, reason="one core gets no worker processes")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_signal_to_the_group_as_worker_processes_start(tmp_path, name):
    for number in range(3):
        make_wheel(tmp_path, f"demo{number}", files={"demo/noise": os.urandom(9 << 20)})
    child = start("check-dist", tmp_path)
    wait_until(psutil.Process(child.pid).children)
    workers = psutil.Process(child.pid).children()
    os.killpg(child.pid, getattr(signal, name))
    assert_interrupted(child)
    wait_until(lambda: not any(is_running(worker.pid) for worker in workers))


def test_an_interrupt_inside_a_finaliser_is_not_lost():
    class Interrupting:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def work():
        Interrupting()
        wait_until(lambda: False)

    with pytest.raises(KeyboardInterrupt), Interrupts().handled():
        work()


@pytest.mark.parametrize("end_background", [False, True])
def test_a_background_process_is_not_waited_for(end_background):
    sleeper = "[sys.executable, '-c', 'import time; time.sleep(300)']"
    code = f"import subprocess, sys; print(subprocess.Popen({sleeper}).pid, end='')"
    pid = int(process.run([sys.executable, "-c", code], end_background=end_background).output)
    if not end_background:
        assert is_running(pid)
        psutil.Process(pid).kill()
    wait_until(lambda: not is_running(pid))


def test_a_program_that_hangs_is_ended():
    finished = process.run([sys.executable, "-c", "import time; time.sleep(300)"], timeout=0.1)
    assert finished.timed_out
    assert not finished.ok


@posix_only
@pytest.mark.parametrize("arguments", ["validate-tag v1.2 --json", "validate-tag v1.2", "--help"])
@pytest.mark.parametrize("redirection", [">&-", ">&- 2>&-", ">/dev/full", "2>/dev/full", "| true"])
def test_a_closed_or_full_stream_gives_no_traceback(arguments, redirection):
    if "/dev/full" in redirection and sys.platform != "linux":
        pytest.skip("only Linux has /dev/full")
    script = f'"$@" {arguments} {redirection}'
    shell = subprocess.run(["sh", "-c", script, "sh", *COMMAND], capture_output=True, text=True)
    assert "Error" not in shell.stderr
    result_is_lost = redirection == ">/dev/full" and arguments != "--help"
    assert shell.returncode == (3 if result_is_lost else 0)
