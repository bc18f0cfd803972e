"""Cases for `checks/rules/sdist.py`."""

import gzip
import io
import tarfile

from tests.checks.makers import Case, altered, sdist, tar_entry

SECOND_HEADER = 1024  # after PKG-INFO's header and its one block


def with_tar(change):
    """The gzip around the changed tar is whole."""

    def rewrite(path):
        path.write_bytes(gzip.compress(change(gzip.decompress(path.read_bytes()))))

    return altered(sdist(), rewrite)


def second_header(replacement):
    end = SECOND_HEADER + len(replacement)
    return with_tar(lambda tar: tar[:SECOND_HEADER] + replacement + tar[end:])


def with_dotted_paths(tar):
    changed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(tar)) as old, tarfile.open(None, "w", changed) as new:
        for member in old:
            member.name = f"./{member.name}"
            new.addfile(member, old.extractfile(member))
    return changed.getvalue()


# fmt: off
CASES = [
    Case("sdist-top-folder", "demo-1.2.0, stray", tar_entry("stray")),
    Case("sdist-unsafe-member", "demo-1.2.0/../../up", tar_entry("demo-1.2.0/../../up")),
    Case("sdist-unsafe-member", "demo-1.2.0/link", tar_entry("demo-1.2.0/link", tarfile.SYMTYPE, "../../etc")),
    Case("sdist-unsafe-member", "demo-1.2.0/pipe", tar_entry("demo-1.2.0/pipe", tarfile.FIFOTYPE)),
    Case("sdist-license-file-missing", "LICENSE", sdist(headers=["License-File: LICENSE"])),
    Case("pypi-sdist-structure", "sparse", tar_entry("demo-1.2.0/holes", tarfile.GNUTYPE_SPARSE)),
    Case("pypi-sdist-structure", "./demo-1.2.0/PKG-INFO", with_tar(with_dotted_paths)),
    Case("pypi-sdist-structure", "'.'", tar_entry(".", tarfile.DIRTYPE)),
    Case("pypi-sdist-structure", "only PKG-INFO", sdist(files={"pyproject.toml": None, "demo/__init__.py": None})),
    Case("sdist-damaged", "bad checksum at byte 1,024", second_header(b"X")),
    Case("sdist-damaged", "data follows", second_header(bytes(512))),
    Case("sdist-damaged", "truncated header", with_tar(lambda tar: tar[: SECOND_HEADER + 100])),
    Case("sdist-damaged", "unexpected end", with_tar(lambda tar: tar[: SECOND_HEADER + 520])),
]

SOUND = {
    "a tar with long padding": (with_tar(lambda tar: tar + bytes(1 << 20)),),
    "a link inside an sdist": (tar_entry("demo-1.2.0/docs/README", tarfile.SYMTYPE, "../PKG-INFO"),),
}
# fmt: on
