"""Moving one object's bytes, streamed from and to the disk, in parallel parts when large.

boto3's own transfers cannot be made conditional, so two jobs could overwrite each other.
"""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from botocore.exceptions import BotoCoreError, ClientError
from s3transfer.utils import ReadFileChunk

from wheel_release.core.activity import Advance
from wheel_release.remotes.stores.s3_client import BROKEN_TRANSFER
from wheel_release.remotes.stores.store import LARGE_BYTES, PARALLEL_REQUESTS, changed_while_copied
from wheel_release.system.parallel import map_threads, stop_if_abandoned
from wheel_release.wheels.distribution import Distribution

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_s3.type_defs import CompletedPartTypeDef, GetObjectOutputTypeDef

HASH_KEY = "sha256"
_BINARY = "application/octet-stream"
_PART_BYTES = 16 << 20
_CHUNK_BYTES = 1 << 20
_DOWNLOAD_ATTEMPTS = 3


class S3Object:
    def __init__(self, client: "S3Client", bucket: str, key: str) -> None:
        self._client = client
        self._address: dict[str, Any] = {"Bucket": bucket, "Key": key}

    def upload(
        self, file: Distribution, advance: Advance, access: dict[str, Any], *, replace: bool
    ) -> None:
        """The service checks every byte against a SHA-256 before the object appears."""
        condition: dict[str, Any] = {} if replace else {"IfNoneMatch": "*"}
        labels = access | {"Metadata": {HASH_KEY: file.sha256}, "ContentType": _BINARY}
        if file.size > LARGE_BYTES:
            self._upload_parts(file, advance, labels, condition)
            return
        with _slice(file.path, 0, file.size, advance) as body:
            checksum = as_checksum(file.sha256)
            self._client.put_object(
                **self._address, **labels, **condition, Body=body, ChecksumSHA256=checksum
            )

    def _upload_parts(
        self,
        file: Distribution,
        advance: Advance,
        labels: dict[str, Any],
        condition: dict[str, Any],
    ) -> None:
        started = self._client.create_multipart_upload(
            **self._address, **labels, ChecksumAlgorithm="SHA256"
        )
        upload: dict[str, Any] = self._address | {"UploadId": started["UploadId"]}

        def send(start: int) -> "CompletedPartTypeDef":
            part: dict[str, Any] = {
                "PartNumber": start // _PART_BYTES + 1,
                "ChecksumSHA256": _part_checksum(file.path, start),
            }
            with _slice(file.path, start, _PART_BYTES, advance) as body:
                sent = self._client.upload_part(**upload, **part, Body=body)
            return cast("CompletedPartTypeDef", part | {"ETag": sent["ETag"]})

        try:
            modified = file.path.stat().st_mtime_ns
            parts = map_threads(send, range(0, file.size, _PART_BYTES), PARALLEL_REQUESTS)
            # S3 has checked each part, but cannot check the hash of the whole.
            now = file.path.stat()
            if (now.st_size, now.st_mtime_ns) != (file.size, modified):
                raise changed_while_copied(file)
            self._client.complete_multipart_upload(
                **upload, **condition, MultipartUpload={"Parts": parts}
            )
        except BaseException:
            with suppress(BotoCoreError, ClientError):  # the first failure is the one to report
                self._client.abort_multipart_upload(**upload)
            raise

    def download(self, size: int, target: Path, advance: Advance) -> str | None:
        """Returns the hash recorded on the object."""
        target.write_bytes(b"")
        if size <= LARGE_BYTES:
            return self._download_range(target, 0, {}, advance)["Metadata"].get(HASH_KEY)
        head = self._client.head_object(**self._address)

        def fetch(start: int) -> None:
            # Parts of two objects must not mix, should another job replace it meanwhile.
            wanted = {"Range": f"bytes={start}-{start + _PART_BYTES - 1}", "IfMatch": head["ETag"]}
            self._download_range(target, start, wanted, advance)

        map_threads(fetch, range(0, head["ContentLength"], _PART_BYTES), PARALLEL_REQUESTS)
        return head["Metadata"].get(HASH_KEY)

    def _download_range(
        self, target: Path, start: int, wanted: dict[str, Any], advance: Advance
    ) -> "GetObjectOutputTypeDef":
        """boto3 repeats a request that fails, but not one whose body breaks off."""
        attempts_left = _DOWNLOAD_ATTEMPTS
        while True:
            answer = self._client.get_object(**self._address, **wanted)
            with target.open("r+b") as file, closing(answer["Body"]) as body:
                file.seek(start)
                try:
                    for chunk in body.iter_chunks(_CHUNK_BYTES):
                        stop_if_abandoned()
                        advance(file.write(chunk))
                    return answer
                except BROKEN_TRANSFER:
                    advance(start - file.tell())
                    attempts_left -= 1
                    if not attempts_left:
                        raise

    def hash_by_reading(self) -> str:
        digest = hashlib.sha256()
        with closing(self._client.get_object(**self._address)["Body"]) as body:
            for chunk in body.iter_chunks(_CHUNK_BYTES):
                stop_if_abandoned()
                digest.update(chunk)
        return digest.hexdigest()


def as_checksum(hex_digest: str) -> str:
    return base64.b64encode(bytes.fromhex(hex_digest)).decode()


def _part_checksum(path: Path, start: int) -> str:
    digest = hashlib.sha256()
    with _slice(path, start, _PART_BYTES, lambda _byte_count: None) as part:
        while chunk := part.read(_CHUNK_BYTES):
            digest.update(chunk)
    return as_checksum(digest.hexdigest())


@contextmanager
def _slice(path: Path, start: int, length: int, advance: Advance) -> Iterator[IO[bytes]]:
    def on_read(bytes_transferred: int) -> None:  # negative when a retry rewinds
        stop_if_abandoned()
        advance(bytes_transferred)

    with ReadFileChunk.from_filename(str(path), start, length, [on_read]) as body:
        yield cast(IO[bytes], body)
