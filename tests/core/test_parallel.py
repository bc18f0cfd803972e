import math
import os
import signal
import threading
import time

import pytest

from wheel_release.core.findings import ServiceError, StageError
from wheel_release.system.parallel import map_processes, map_threads, stop_if_abandoned
from wheel_release.system.user_files import read_text


@pytest.fixture
def interrupts_raise():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def work_until_abandoned():
    while True:
        stop_if_abandoned()
        time.sleep(0.001)


def test_values_come_in_the_order_of_the_items():
    assert map_threads(lambda number: -number, range(50), 4) == [-n for n in range(50)]


@pytest.mark.usefixtures("interrupts_raise")
def test_an_interrupt_stops_nested_workers_and_starts_no_more():
    started, cleaned_up = [], []

    def inner(_):
        try:
            signal.raise_signal(signal.SIGINT)
            work_until_abandoned()
        finally:
            cleaned_up.append(True)

    def work(item):
        started.append(item)
        map_threads(inner, [0], 1)

    with pytest.raises(KeyboardInterrupt):
        map_threads(work, [0, 1], 1)
    assert (started, cleaned_up) == ([0], [True])


@pytest.mark.usefixtures("interrupts_raise")
def test_an_interrupt_leaves_a_stalled_worker_behind():
    released = threading.Event()

    def stall(_):
        signal.raise_signal(signal.SIGINT)
        released.wait()

    with pytest.raises(KeyboardInterrupt):
        map_threads(stall, [0], 1)
    released.set()


def test_the_first_failure_is_raised_and_stops_the_others():
    def work(item):
        return work_until_abandoned() if item else 1 / 0

    with pytest.raises(ZeroDivisionError):
        map_threads(work, [1, 0], 2)


def test_processes_return_values_in_order_and_tell_of_each():
    done = []
    assert map_processes(math.factorial, [5, 3, 4], 2, done.append) == [120, 6, 24]
    assert sorted(done) == [3, 4, 5]


def test_a_processs_error_keeps_its_finding(tmp_path):
    with pytest.raises(StageError) as raised:
        map_processes(read_text, [tmp_path / "gone"], 1, id)
    assert [finding.id for finding in raised.value.findings] == ["file-not-found"]


def test_a_process_that_dies_is_reported():
    with pytest.raises(ServiceError, match="was killed"):
        map_processes(os._exit, [9], 1, id)
