"""Cases for files that cannot be read."""

import zipfile

from tests.checks.makers import (
    Case,
    altered,
    header,
    holding,
    rezipped,
    sdist,
    tar_entry,
    wheel,
    with_bytes,
)
from tests.support.dists import make_wheel

# fmt: off
CASES = [
    Case("filename-invalid", "Rename it to demo-1.2.0+cpu", wheel(file_name="demo-1.2.0%2Bcpu-py3-none-any.whl")),
    Case("filename-invalid", "NAME-VERSION.tar.gz", sdist(file_name="demo.tar.gz")),
    Case("zip-damaged", "truncated", with_bytes(lambda data: data[:-40])),
    Case("zip-damaged", "not where", with_bytes(lambda data: b"#!/bin/sh\n" + data)),
    Case("zip-damaged", "spell it differently", altered(wheel(files={"é": ""}), lambda path: path.write_bytes(path.read_bytes().replace(b"\x14\0\0\x08", b"\x14\0\0\0", 1)))),
    Case("zip-damaged", "split archive", with_bytes(lambda data: data[:-22] + b"PK\x06\x07" + b"\x02" * 16 + data[-22:])),
    Case("zip-compression", "deflate", rezipped(compress_type=zipfile.ZIP_BZIP2)),
    Case("dist-info-count", "other-1.dist-info", holding({"other-1.dist-info/METADATA": ""})),
    Case("dist-info-incomplete", "WHEEL is missing", wheel(dist_info={"WHEEL": None})),
    Case("dist-info-incomplete", "METADATA is missing", wheel(dist_info={"METADATA": None})),
    Case("limit-exceeded", "5,000 digits", header(f"Requires-Dist: a=={'9' * 5000}")),
    Case("limit-exceeded", "metadata fields", sdist(headers=[f"Field-{n}: x" for n in range(1001)])),
    Case("limit-exceeded", "4,096 bytes", holding({"a/" * 2048 + "b": ""})),
    Case("limit-exceeded", "rows in RECORD", wheel(dist_info={"RECORD": b"\n" * 2_000_001})),
    Case("limit-exceeded", "16.0 MiB", lambda folder: make_wheel(folder, description="x" * (16 << 20))),
    Case("sdist-damaged", "not a whole", altered(sdist(), lambda path: path.write_bytes(path.read_bytes()[:-6]))),
    Case("sdist-damaged", "not a whole", tar_entry("demo-1.2.0/loop", size="-1536")),
    Case("sdist-pkg-info-missing", "PKG-INFO", sdist(files={"PKG-INFO": None})),
]
# fmt: on
