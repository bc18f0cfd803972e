"""The one error boundary: whatever a stage does, the user gets a report and an exit code."""

import errno
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from wheel_release import activity
from wheel_release.declarations import Stage
from wheel_release.findings import (
    InterruptError,
    ReleaseError,
    ServiceError,
    StageError,
    UsageError,
)
from wheel_release.reporting import Reporter
from wheel_release.results import Result

_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_stage(
    choose: Callable[[], Stage],
    read: Callable[[Stage], Mapping[str, Sequence[str]]],
    *,
    as_json: bool = False,
) -> int:
    # A cancelled job gets SIGTERM. As an exception, it lets temporary files be removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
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


@contextmanager
def explained() -> Iterator[None]:
    """Turn whatever is raised into a StageError."""
    try:
        yield
    except StageError:
        raise
    except KeyboardInterrupt:
        raise InterruptError from None
    except OSError as cause:
        file, reason = str(cause.filename2 or cause.filename or ""), cause.strerror or cause
        if cause.errno in _OUT_OF_SPACE:
            message = f"{reason}. Free some space, or write to another disk, and run again."
            raise ServiceError("disk-full", message, file) from cause
        message = f"{reason}. Check the path, and that this user may read or write it."
        raise UsageError("file-access", message, file) from cause
    except Exception as cause:
        if os.environ.get("WHEEL_RELEASE_DEBUG"):
            import traceback

            activity.say(traceback.format_exc())
        raise ReleaseError(
            "internal-error",
            f"wheel-release itself failed with {type(cause).__name__}: {cause}. "
            "Run again with WHEEL_RELEASE_DEBUG=1, and report what it prints.",
        ) from cause
