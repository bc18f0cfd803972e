"""The command in a process of its own, for tests that kill it or let several race."""

import contextlib
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from tests.support.cli import Run
from wheel_release import cli

# A fork has the libraries loaded already, and loading them is most of a short run's time.
_PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class Job:
    def __init__(self, *arguments, env):
        self._logs = tempfile.TemporaryDirectory()
        argv = [*map(str, arguments), "--json"]
        self._process = _PROCESSES.Process(target=_main, args=(argv, env, self._logs.name))

    def start(self):
        self._process.start()
        return self

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    def kill(self):
        self._process.kill()

    def finish(self):
        self._process.join()
        with self._logs as logs:
            texts = [Path(logs, name).read_text(encoding="utf-8") for name in ("out", "err")]
        return Run(self._process.exitcode, *texts)


def _main(argv, env, logs):
    os.environ.update(env)
    with (
        Path(logs, "out").open("w", encoding="utf-8") as stdout,
        Path(logs, "err").open("w", encoding="utf-8") as stderr,
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        sys.exit(cli.main(argv))
