"""The one error boundary: whatever a stage does, the user gets a report and an exit code."""

import gc
import os
import signal
from collections.abc import Callable, Mapping, Sequence

from wheel_release import activity
from wheel_release.declarations import Stage
from wheel_release.explaining import explained
from wheel_release.findings import (
    StageError,
)
from wheel_release.reporting import Reporter
from wheel_release.results import Result


def run_stage(
    choose: Callable[[], Stage],
    read: Callable[[Stage], Mapping[str, Sequence[str]]],
    *,
    as_json: bool = False,
) -> int:
    # A cancelled job gets SIGTERM. As an exception, it lets temporary files be removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A large wheel means many small objects and no cycles. Looking for some is wasted time.
    gc.set_threshold(100_000)
    reporter = Reporter(as_json=as_json)
    stage = None
    with activity.listening(reporter):
        try:
            with explained():
                stage = choose()
                inputs = stage.bind(read(stage), os.environ)
                for field in stage.inputs:
                    if field.option.secret:
                        activity.conceal(getattr(inputs, field.attribute) or "")
                result = stage.run(inputs)
        except StageError as failure:
            result = Result(None, "Stopped", failure.findings)
    reporter.report(stage, result)
    return result.exit_code
