"""Start, await and stop the test bed's programs."""

import contextlib
import socket
import subprocess
import time

import requests

LOOPBACK = "127.0.0.1"
START_TIMEOUT_SECONDS = 120


def run(*command, **options):
    """Return a command's standard output, or fail with all that it printed."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    if done.returncode != 0:
        raise RuntimeError(
            f"{command[0]} exited with {done.returncode}\n{done.stdout}{done.stderr}"
        )
    return done.stdout.strip()


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(command, *, ready_url, log, **options):
    """Keep a server running for the length of the block, which starts once it answers."""
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not _answers(ready_url):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start\n{log.read_text(errors='replace')}")
            time.sleep(0.05)
        yield
    finally:
        server.kill()
        server.wait()


def _answers(url):
    try:
        return requests.get(url, timeout=5).ok
    except requests.RequestException:
        return False
