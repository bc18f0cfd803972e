"""Work on several threads that stops promptly when one part fails or the user interrupts."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

_worker = threading.local()


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):  # a container may have fewer than its host
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_threads(work: Callable[[Item], Value], items: Iterable[Item], workers: int) -> list[Value]:
    """The values in the order of the items. Work starts in that order too."""
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_worker, "stop", abandoned))
    try:
        futures = [pool.submit(work, item) for item in items]
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """For the loop of a long task: Ctrl-C reaches only the main thread."""
    if (stop := getattr(_worker, "stop", None)) and stop.is_set():
        raise CancelledError
