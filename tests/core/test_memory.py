import sys

from tests.testbed.processes import run

HOST = """
import gc
from wheel_release.cli import main

class Cycle:
    def __del__(self):
        print("finalised")

threshold = gc.get_threshold()
main(["validate-tag", "v1.0"])
assert gc.get_threshold() == threshold
gc.collect()
garbage = Cycle()
garbage.itself = garbage
del garbage
"""


def test_a_program_that_calls_main_keeps_its_garbage_collection():
    assert run(sys.executable, "-c", HOST).endswith("finalised")
