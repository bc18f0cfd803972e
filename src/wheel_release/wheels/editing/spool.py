"""Holds the compressed bytes of changed members until the writer reaches them."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from zlib_ng import zlib_ng

from wheel_release.wheels.record import hash_field
from wheel_release.wheels.zip_format import DEFLATED, Member

_LEVEL = 6


class Spool:
    """Sizes are then known before a header is written, so no data descriptor is needed."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self._lock = threading.Lock()

    def compress(self, like: Member, chunks: Iterable[bytes]) -> tuple[Member, str]:
        """A member with this content and the time and mode of `like`, and its RECORD hash."""
        deflater = zlib_ng.compressobj(_LEVEL, zlib_ng.DEFLATED, -15)
        hasher, crc, size = hashlib.sha256(), 0, 0
        with self._lock:
            start = self.file.seek(0, 2)
            for chunk in chunks:
                hasher.update(chunk)
                crc, size = zlib_ng.crc32(chunk, crc), size + len(chunk)
                self.file.write(deflater.compress(chunk))
            self.file.write(deflater.flush())
            end = self.file.tell()
        member = replace(
            like,
            method=DEFLATED,
            crc=crc,
            size=size,
            compressed_size=end - start,
            data_offset=start,
        )
        return member, hash_field("sha256", hasher.digest())

    def keep(self, like: Member, deflated: bytes | bytearray) -> Member:
        """`like`, with its content deflated in another way."""
        with self._lock:
            start = self.file.seek(0, 2)
            self.file.write(deflated)
        return replace(like, method=DEFLATED, compressed_size=len(deflated), data_offset=start)
