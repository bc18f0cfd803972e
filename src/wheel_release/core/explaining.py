"""Turns whatever is raised into findings with a cause, a remedy and an exit code."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from wheel_release.core import activity
from wheel_release.core.findings import (
    InterruptError,
    ReleaseError,
    ServiceError,
    StageError,
    UsageError,
)

_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def explained() -> Iterator[None]:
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
