"""What users type for `--to` and `--from`, and the store that it names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from wheel_release.core.findings import UsageError
from wheel_release.remotes.stores.folder import FolderStore, sole_writer
from wheel_release.remotes.stores.store import Store

STORE_LIBRARIES = ("boto3", "filelock")

_S3 = re.compile(r"s3://(?P<bucket>[\w.-]{1,255})(?:/(?P<prefix>.*))?", re.IGNORECASE | re.ASCII)
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|s3:", re.IGNORECASE)


def is_folder(place: str) -> bool:
    return not _ADDRESS.match(place.strip())


@contextmanager
def open_store(
    place: str, *, writing: bool, record_hashes: bool = False, acl: str | None = None
) -> Iterator[Store]:
    """`record_hashes` asks a folder to keep each file's SHA-256, which S3 always does.

    `acl` is the canned ACL of all that is written to S3.
    """
    if not is_folder(place):
        bucket, prefix = _parse_s3(place.strip())
        from wheel_release.remotes.stores.s3 import S3Store  # only now is boto3 sure to be there

        yield S3Store(bucket, prefix, acl)
        return
    root = Path(place)
    if not place.strip() or (root.exists() and not root.is_dir()):
        raise UsageError("place-invalid", "This is not a folder. Name one, or s3://BUCKET.", place)
    with sole_writer(root) if writing else nullcontext():
        yield FolderStore(root, record_hashes=record_hashes)


def _parse_s3(address: str) -> tuple[str, str]:
    found = _S3.fullmatch(address)
    if not found:
        # The address is not repeated, as it may hold a password.
        message = "The place is neither a folder nor s3://BUCKET/PREFIX. Write one of these."
        raise UsageError("place-invalid", message)
    prefix = (found["prefix"] or "").removesuffix("/")
    if found["prefix"] and {"", ".", ".."}.intersection(prefix.split("/")):
        message = "The prefix has an empty part, `.` or `..`. Is a variable in it unset?"
        raise UsageError("place-invalid", message, address)
    return found["bucket"], prefix and f"{prefix}/"
