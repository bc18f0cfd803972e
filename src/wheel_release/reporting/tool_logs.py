"""The three ways in which another program's output is shown."""

from collections import deque

from wheel_release.core.activity import ToolLog
from wheel_release.reporting import github
from wheel_release.reporting.safe_text import Scrubber
from wheel_release.reporting.terminal import Terminal

_KEPT_LINES = 10_000


class StreamedLog(ToolLog):
    """With `--verbose`: as it comes."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def line(self, text: str) -> None:
        self._terminal.line(f"  │ {text}")


class GroupedLog(StreamedLog):
    """On the runner: in a collapsed group."""

    def __init__(self, terminal: Terminal, title: str, scrub: Scrubber) -> None:
        super().__init__(terminal)
        self._opening = github.start_group(title, scrub)
        self._is_open = False

    def line(self, text: str) -> None:
        if not self._is_open:
            self._is_open = True
            self._terminal.verbatim(self._opening)
        super().line(text)

    def close(self, *, failed: bool) -> None:
        if self._is_open:
            self._terminal.verbatim(github.END_GROUP)


class HeldLog(StreamedLog):
    """Otherwise: only if the program fails. Meanwhile a terminal shows its latest line."""

    def __init__(self, terminal: Terminal) -> None:
        super().__init__(terminal)
        self._lines: deque[str] = deque(maxlen=_KEPT_LINES)

    def line(self, text: str) -> None:
        self._lines.append(text)
        self._terminal.status(f"  │ {text}")

    def close(self, *, failed: bool) -> None:
        self._terminal.status("")
        if not failed:
            return
        if len(self._lines) == _KEPT_LINES:
            super().line("(--verbose shows the earlier lines)")
        for text in self._lines:
            super().line(text)
