"""Rules: pure functions from what was read to messages, each under a stable id."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from wheel_release.checks.settings import Settings
from wheel_release.core.findings import Finding, Severity

Subject = TypeVar("Subject")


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
    check: Check[Subject]  # its docstring is the id's entry in the manual

    def applies(self, settings: Settings) -> bool:
        if self.id in settings.ignore:
            return False
        return settings.for_pypi or not self.only_for_pypi

    def apply(self, subject: Subject, settings: Settings, file: Path | None) -> Iterator[Finding]:
        for found in self.check(subject):
            fault = Fault(found) if isinstance(found, str) else found
            severity = Severity.WARNING if fault.is_mild else self.severity
            if settings.strict:
                severity = Severity.ERROR
            path = fault.file or file
            yield Finding(self.id, severity, path.as_posix() if path else "", fault.message)


class Rules(Generic[Subject]):
    """One module's rules. They look at one type of facts, and stand under `title` in the manual."""

    def __init__(
        self,
        subject_type: type[Subject],
        title: str,
        *,
        when: Callable[[Subject], bool] = lambda _: True,
    ) -> None:
        self.subject_type = subject_type
        self.title = title
        self.all: list[Rule[Subject]] = []
        self._when = when

    def can_judge(self, facts: object) -> bool:
        return isinstance(facts, self.subject_type) and self._when(facts)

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
