import signal
import threading
import time

import pytest

from wheel_release.system.parallel import map_threads, stop_if_abandoned


@pytest.fixture
def interrupts_raise():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interrupts_raise")
def test_an_interrupt_is_raised_only_after_the_workers_have_stopped():
    started, running, went_on = [], threading.Event(), []

    def work(item):
        started.append(item)
        running.set()
        while True:
            stop_if_abandoned()
            time.sleep(0.001)

    def items():
        yield 0
        running.wait()
        signal.raise_signal(signal.SIGINT)
        went_on.append(True)
        yield 1

    with pytest.raises(KeyboardInterrupt):
        map_threads(work, items(), 1)
    assert (started, went_on) == ([0], [True])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
