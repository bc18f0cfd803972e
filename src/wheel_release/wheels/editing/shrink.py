"""Recompresses members with libdeflate's top level, on all cores."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wheel_release.core import activity
from wheel_release.system.parallel import core_count, map_threads
from wheel_release.wheels.editing.spool import Spool
from wheel_release.wheels.member_reader import MemberReader
from wheel_release.wheels.zip_format import Member

_TOP_LEVEL = 12
# libdeflate cannot stream, so a member is in memory whole. This bounds all threads together.
MOST_BYTES_IN_MEMORY = (2 << 30) - (16 << 20)


class _Budget:
    def __init__(self) -> None:
        self._left = MOST_BYTES_IN_MEMORY
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, byte_count: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._left >= byte_count)
            self._left -= byte_count
        try:
            yield
        finally:
            with self._changed:
                self._left += byte_count
                self._changed.notify_all()


def shrink(members: Sequence[tuple[Path, Member]], spool: Spool) -> dict[Member, Member]:
    """For each member that got smaller, its successor in the spool."""
    import deflate

    budget = _Budget()
    fitting = [(path, m) for path, m in members if 0 < m.size <= MOST_BYTES_IN_MEMORY]
    fitting.sort(key=lambda item: item[1].size, reverse=True)
    smaller = {}
    with activity.progress("Shrinking", sum(member.size for _, member in fitting)) as advance:

        def recompress(item: tuple[Path, Member]) -> None:
            path, member = item
            with budget.holding(member.size), path.open("rb") as file:
                content = bytearray()
                for chunk in MemberReader(file, member).chunks():
                    content += chunk
                deflated = deflate.deflate_compress(content, _TOP_LEVEL)
                if len(deflated) < member.compressed_size:
                    smaller[member] = spool.keep(member, deflated)
            advance(member.size)

        map_threads(recompress, fitting, core_count())
    return smaller
