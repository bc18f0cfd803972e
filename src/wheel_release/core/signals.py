"""Turns every request to stop into one `KeyboardInterrupt`, so that clean-up code runs."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Ctrl-C, a cancelled job, a closed terminal, and Windows's Ctrl-Break.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_SECONDS_BEFORE_RAISING_AGAIN = 0.05


class Interrupts:
    """Only the first signal raises: `timeout` and shells send several, which would cut clean-up."""

    def __init__(self) -> None:
        self._armed = True

    def disarm(self) -> None:
        self._armed = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        handlers = {number: signal.getsignal(number) for number in _SIGNALS}
        self._next_hook, sys.unraisablehook = sys.unraisablehook, self._on_unraisable
        for number, handler in handlers.items():
            under_nohup = number.name == "SIGHUP" and handler is signal.SIG_IGN
            if not under_nohup:
                signal.signal(number, self._on_signal)
        try:
            yield
        finally:
            sys.unraisablehook = self._next_hook
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _on_signal(self, _number: int, _frame: object) -> None:
        if self._armed:
            self._armed = False
            raise KeyboardInterrupt

    def _on_unraisable(self, unraisable: Any) -> None:
        """Python drops an exception that is raised in a finaliser, and would carry on."""
        if unraisable.exc_type is not KeyboardInterrupt:
            self._next_hook(unraisable)
            return
        self._armed = True
        threading.Timer(_SECONDS_BEFORE_RAISING_AGAIN, _thread.interrupt_main).start()
