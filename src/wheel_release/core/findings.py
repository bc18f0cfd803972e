"""What is wrong with a release, and the exceptions that carry it to the error boundary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from pathlib import PurePath
from typing import ClassVar


class ExitCode(IntEnum):
    DONE = 0
    WRONG_RELEASE = 1
    WRONG_CALL = 2
    SERVICE_FAILED = 3
    INTERRUPTED = 130


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Finding:
    """One fault. `id` is public and documented; `message` gives the cause, then the remedy."""

    id: str
    severity: Severity
    file: str
    message: str
    exit_code: ExitCode = ExitCode.WRONG_RELEASE

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR


def error(finding_id: str, message: str, file: PurePath | str = "") -> Finding:
    return Finding(finding_id, Severity.ERROR, _as_text(file), message)


def warning(finding_id: str, message: str, file: PurePath | str = "") -> Finding:
    return Finding(finding_id, Severity.WARNING, _as_text(file), message)


class StageError(Exception):
    """A stage cannot go on. Holds every finding that is known so far."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__("; ".join(finding.message for finding in self.findings))

    def __reduce__(self) -> tuple[type["StageError"], tuple[list[Finding]]]:
        """Lets one that a worker process raised reach its parent."""
        return StageError, (self.findings,)


class _SingleError(StageError):
    exit_code: ClassVar[ExitCode]

    def __init__(self, finding_id: str, message: str, file: PurePath | str = "") -> None:
        self.finding = Finding(finding_id, Severity.ERROR, _as_text(file), message, self.exit_code)
        super().__init__([self.finding])


class ReleaseError(_SingleError):
    """The release is wrong."""

    exit_code = ExitCode.WRONG_RELEASE


class UsageError(_SingleError):
    """The call is wrong."""

    exit_code = ExitCode.WRONG_CALL


class ServiceError(_SingleError):
    """A service failed, and running again may help."""

    exit_code = ExitCode.SERVICE_FAILED


class InterruptError(_SingleError):
    """The user or the runner stopped the stage."""

    exit_code = ExitCode.INTERRUPTED

    def __init__(self) -> None:
        super().__init__("interrupted", "Stopped on request. Run the same command to finish.")


def stop_on_errors(findings: Sequence[Finding]) -> None:
    if any(finding.is_error for finding in findings):
        raise StageError(findings)


def _as_text(file: PurePath | str) -> str:
    return file.as_posix() if isinstance(file, PurePath) else file
