"""Rules: pure functions from what was read to messages, each under a stable id."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from packaging.version import Version

from wheel_release.findings import Finding, Severity
from wheel_release.wheels.required import RequiredFiles

Subject = TypeVar("Subject")


@dataclass(frozen=True, kw_only=True)
class Settings:
    for_pypi: bool = True
    ignore: frozenset[str] = frozenset()
    strict: bool = False
    max_size: int | None = None
    version: Version | None = None
    require: tuple[RequiredFiles, ...] = ()
    expect: tuple[str, ...] = ()


class Fault(NamedTuple):
    """For a rule that has more to say than a message."""

    message: str
    file: Path | None = None  # default: the file being checked
    is_mild: bool = False  # makes it a warning


Faults = Iterable[str | Fault]
Check = Callable[[Subject], Faults]


@dataclass(frozen=True)
class Rule(Generic[Subject]):
    id: str
    severity: Severity
    only_for_pypi: bool
    check: Check[Subject]


class Rules(Generic[Subject]):
    def __init__(self) -> None:
        self.all: list[Rule[Subject]] = []

    def error(self, rule_id: str) -> Callable[[Check[Subject]], Check[Subject]]:
        return self._register(rule_id, Severity.ERROR, only_for_pypi=False)

    def warning(self, rule_id: str) -> Callable[[Check[Subject]], Check[Subject]]:
        return self._register(rule_id, Severity.WARNING, only_for_pypi=False)

    def pypi_refusal(self, rule_id: str) -> Callable[[Check[Subject]], Check[Subject]]:
        return self._register(rule_id, Severity.ERROR, only_for_pypi=True)

    def _register(
        self, rule_id: str, severity: Severity, *, only_for_pypi: bool
    ) -> Callable[[Check[Subject]], Check[Subject]]:
        def register(check: Check[Subject]) -> Check[Subject]:
            self.all.append(Rule(rule_id, severity, only_for_pypi, check))
            return check

        return register

    def apply(self, subject: Subject, settings: Settings, file: Path | None) -> Iterator[Finding]:
        for rule in self.all:
            if rule.id in settings.ignore or (rule.only_for_pypi and not settings.for_pypi):
                continue
            for found in rule.check(subject):
                fault = Fault(found) if isinstance(found, str) else found
                path = fault.file or file
                finding = Finding(
                    rule.id, rule.severity, path.as_posix() if path else "", fault.message
                )
                if settings.strict or fault.is_mild:
                    severity = Severity.ERROR if settings.strict else Severity.WARNING
                    finding = replace(finding, severity=severity)
                yield finding
