"""Cases for `checks/rules/archive.py`."""

from tests.checks.makers import (
    INIT,
    LINUX,
    Case,
    altered,
    holding,
    rezipped,
    tagged,
    warns,
    wheel,
    with_bytes,
)
from tests.support.dists import flip_byte

# fmt: off
CASES = [
    Case("member-damaged", "demo/__init__.py has CRC", altered(wheel(stored=INIT), lambda path: flip_byte(path, b"VALUE"))),
    Case("member-damaged", "demo/ has CRC", altered(holding({"demo/": "FOLDER"}, stored=["demo/"]), lambda path: flip_byte(path, b"FOLDER"))),
    Case("zip-stray-bytes", "16 bytes after", with_bytes(lambda data: data + bytes(16))),
    Case("zip-headers-disagree", "demo/__init__.py", with_bytes(lambda data: data[:14] + b"0000" + data[18:])),
    Case("zip-duplicate-member", "demo/__init__.py", wheel(unrecorded=INIT.items())),
    Case("zip-unsafe-path", "../up.py, /abs.py, C:/drive.py", holding({"../up.py": "", "/abs.py": "", "C:/drive.py": ""}), also=("name-invalid-on-windows",)),
    Case("zip-path-collision", "demo/A.py and demo/a.py", holding({"demo/A.py": "", "demo/a.py": ""})),
    warns("zip-path-collision", "ignores case", tagged(LINUX, {"demo/A.py": "", "demo/a.py": ""})),
    warns("zip-path-collision", "as one file: demo/a.py", holding({"demo/a.py": "", "demo-1.2.0.data/purelib/demo/a.py": ""})),
    Case("zip-path-collision", "a file and a folder: demo/a", holding({"demo/a": "", "demo/a.py": "", "demo/a/b": ""})),
    Case("pypi-zip-data-descriptor", "data descriptors", wheel(descriptors=True)),
    Case("pypi-zip-structure", "comments", rezipped(comment=b"hello")),
    Case("pypi-zip-structure", "extra fields", rezipped(extra=b"\x99\x99\0\0\x01")),
    Case("pypi-zip-structure", "control characters", holding({"demo/a\tb": ""})),
    Case("pypi-compression-ratio", "demo/zeros", tagged("py3-none-any", lambda: {"demo/zeros": bytes(65 << 20)})),
]
# fmt: on
