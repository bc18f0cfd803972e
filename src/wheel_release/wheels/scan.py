"""One pass over a wheel's members that checks CRCs, hashes, and reads native binaries."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from wheel_release import activity
from wheel_release.parallel import core_count, map_threads
from wheel_release.wheels.binaries import Binary, read_binary
from wheel_release.wheels.member_reader import CHUNK_BYTES, DamagedMemberError, MemberReader
from wheel_release.wheels.record import ALGORITHMS, hash_field
from wheel_release.wheels.wheel import Wheel
from wheel_release.wheels.zip_format import Member

_MOST_THREADS = 8
# Below this, a member costs more in Python than in inflating, and threads only get in line.
_THREADED_FROM_BYTES = 1 << 16


@dataclass
class Scan:
    hashes: dict[str, str] = field(default_factory=dict)  # by path, as RECORD spells them
    binaries: dict[str, Binary] = field(default_factory=dict)
    damage: dict[Member, str] = field(default_factory=dict)


def scan(
    wheel: Wheel,
    members: Iterable[Member] | None = None,
    *,
    hashes: bool = True,
    binaries: bool = False,
    threads: int | None = None,
) -> Scan:
    """A member is hashed with the algorithm of its RECORD row, or else with SHA-256."""
    chosen = [m for m in (wheel.members if members is None else members) if not m.is_folder]
    rows = wheel.record.rows if hashes else {}
    result = Scan()

    def read(file: BinaryIO, member: Member, advance: Callable[[int], None]) -> None:
        row = rows.get(member.name)
        algorithm = row.algorithm if row and row.algorithm in ALGORITHMS else "sha256"
        hasher = hashlib.new(algorithm)

        def consume(chunk: bytes) -> None:
            hasher.update(chunk)
            advance(len(chunk))

        reader = MemberReader(file, member, consume if hashes else None)
        try:
            if binaries and (binary := read_binary(member.name, reader)):
                result.binaries[member.name] = binary
            if hashes:
                for _ in reader.chunks():
                    pass
                result.hashes[member.name] = hash_field(algorithm, hasher.digest())
            else:
                advance(member.size)
        except DamagedMemberError as cause:
            result.damage[member] = str(cause)

    total = sum(member.size for member in chosen)
    with activity.progress(f"Reading {wheel.path.name}", total) as advance:

        def read_batch(batch: list[Member]) -> None:
            with wheel.path.open("rb") as file:
                for member in batch:
                    read(file, member, advance)

        map_threads(read_batch, _batches(chosen), threads or min(core_count(), _MOST_THREADS))
    result.binaries = dict(sorted(result.binaries.items()))
    result.damage = dict(sorted(result.damage.items(), key=lambda item: item[0].data_offset))
    return result


def _batches(members: list[Member]) -> Iterator[list[Member]]:
    """The largest member first, since it decides when the pass ends; then all the small ones."""
    by_size = sorted(members, key=lambda member: member.size, reverse=True)
    yield by_size[:1]
    small = (member for member in by_size[1:] if member.size < _THREADED_FROM_BYTES)
    yield sorted(small, key=lambda member: member.data_offset)
    batch: list[Member] = []
    batch_bytes = 0
    for member in by_size[1:]:
        if member.size < _THREADED_FROM_BYTES:
            break
        batch.append(member)
        batch_bytes += member.size
        if batch_bytes >= 4 * CHUNK_BYTES:
            yield batch
            batch, batch_bytes = [], 0
    yield batch
