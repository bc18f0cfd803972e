"""Cases for `checks/rules/sdist.py`."""

import tarfile

from tests.checks.makers import Case, sdist, tar_entry

# fmt: off
CASES = [
    Case("sdist-top-folder", "demo-1.2.0, stray", tar_entry("stray")),
    Case("sdist-unsafe-member", "demo-1.2.0/../../up", tar_entry("demo-1.2.0/../../up")),
    Case("sdist-unsafe-member", "demo-1.2.0/link", tar_entry("demo-1.2.0/link", tarfile.SYMTYPE, "../../etc")),
    Case("sdist-unsafe-member", "demo-1.2.0/pipe", tar_entry("demo-1.2.0/pipe", tarfile.FIFOTYPE)),
    Case("sdist-license-file-missing", "LICENSE", sdist(headers=["License-File: LICENSE"])),
    Case("pypi-sdist-structure", "sparse", tar_entry("demo-1.2.0/holes", tarfile.GNUTYPE_SPARSE)),
]

SOUND = {
    "a link inside an sdist": (tar_entry("demo-1.2.0/docs/README", tarfile.SYMTYPE, "../PKG-INFO"),),
}
# fmt: on
