"""Suits Python's and the C library's handling of memory to a short run over large wheels."""

import atexit
import gc

_REUSED_BYTES = 4 << 20


def tune() -> None:
    """Only for a process of our own: a program that calls `cli.main` may need its finalisers."""
    # A large wheel means many small objects and no cycles. Looking for some is wasted time,
    # and Python would look several more times as it exits.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # glibc reuses freed blocks up to the size of the largest that it has seen freed. Without this
    # one, it hands many an inflated chunk back to the kernel, and asks for it again.
    block = bytes(_REUSED_BYTES)
    del block
