"""Parallel work that stops promptly when one part fails or the user interrupts."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

_worker = threading.local()


@dataclass
class _Stop:
    """Not an Event, whose lock a signal handler must not take."""

    requested: bool = False
    by_user: bool = False


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):  # a container may have fewer than its host
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_threads(work: Callable[[Item], Value], items: Iterable[Item], workers: int) -> list[Value]:
    """The values in the order of the items. Work starts in that order too."""

    def unless_abandoned(item: Item) -> Value:
        stop_if_abandoned()
        return work(item)

    stop = _Stop()
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_worker, "stop", stop))
    with _interrupt_deferred(stop):
        try:
            futures = [pool.submit(unless_abandoned, item) for item in items]
            for future in as_completed(futures):
                future.result()
            return [future.result() for future in futures]
        finally:
            stop.requested = True
            pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupt_deferred(stop: _Stop) -> Iterator[None]:
    """Raised inside the pool's own code, an interrupt can leave a lock held, and it hangs."""
    is_main = threading.current_thread() is threading.main_thread()
    raising = [
        number
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main and signal.getsignal(number) is signal.default_int_handler
    ]

    def defer(number: int, _: object) -> None:
        stop.requested = stop.by_user = True
        signal.signal(number, signal.default_int_handler)  # a second one is not kept waiting

    try:
        for number in raising:
            signal.signal(number, defer)
        yield
    finally:
        for number in raising:
            signal.signal(number, signal.default_int_handler)
        if stop.by_user:
            raise KeyboardInterrupt from None


def map_processes(
    work: Callable[[Item], Value], items: Iterable[Item], workers: int
) -> Iterator[Value]:
    """For work that is mostly Python, which threads would take in turns."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, initializer=_follow_parent) as pool:
        try:
            yield from pool.map(work, items)
        except BaseException:
            for child in multiprocessing.active_children():
                child.terminate()
            raise


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    import multiprocessing

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def stop_if_abandoned() -> None:
    """For the loop of a long task: Ctrl-C reaches only the main thread."""
    if (stop := getattr(_worker, "stop", None)) and stop.requested:
        raise CancelledError
