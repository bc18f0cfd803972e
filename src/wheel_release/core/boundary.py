"""The one error boundary: whatever a stage does, the user gets a report and an exit code."""

import gc
import os
import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from wheel_release.core import activity
from wheel_release.core.declarations import Stage
from wheel_release.core.explaining import explained
from wheel_release.core.findings import (
    StageError,
)
from wheel_release.core.results import Result


class Audience(activity.Listener, ABC):
    """Who hears of a stage's work, and gets its result."""

    @abstractmethod
    def report(self, stage: Stage | None, result: Result[Any]) -> None: ...


def run_stage(
    choose: Callable[[], Stage],
    read: Callable[[Stage], Mapping[str, Sequence[str]]],
    reporter: Audience,
) -> int:
    # A cancelled job gets SIGTERM. As an exception, it lets temporary files be removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A large wheel means many small objects and no cycles. Looking for some is wasted time.
    gc.set_threshold(100_000)
    stage = None
    with activity.listening(reporter):
        try:
            with explained():
                stage = choose()
                given = read(stage)
                for field in stage.inputs:
                    if field.option.secret:
                        for secret in (*given.get(field.name, ()), os.getenv(field.option.env, "")):
                            activity.conceal(secret)
                result = stage.run(stage.bind(given, os.environ))
        except StageError as failure:
            result = Result(None, "Stopped", failure.findings)
    reporter.report(stage, result)
    return result.exit_code
