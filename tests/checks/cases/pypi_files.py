"""Cases for `checks/rules/pypi_files.py`."""

from tests.checks.makers import NOISE, Case, holding, sdist, warns, wheel

# fmt: off
CASES = [
    Case("pypi-local-version", "Build it without one", sdist(version="1.2.0+cpu")),
    Case("file-too-large", "Leave out", sdist(), ("--max-size", "10")),
    Case("pypi-local-version", "--strip-local", wheel(version="1.2.0+cpu")),
    Case("pypi-platform-tag", "linux_aarch64", wheel(tag="cp311-cp311-linux_aarch64")),
    Case("pypi-filename", "demo-1.2.0-py3-none-any.whl", wheel("Demo")),
    Case("pypi-filename", "my_demo-1.2.0.tar.gz", sdist("my-demo", file_name="my-demo-1.2.0.tar.gz")),
    Case("file-too-large", "--shrink", holding(NOISE), ("--max-size", "40KiB")),
    Case("pypi-filename", "demo-1.0.0.tar.gz", sdist(version="1.0", headers=["Version: 1.0.0"])),
    warns("pypi-project-name", "standard library", sdist("json")),
]

SOUND = {
    "a wheel that spells its version in two ways": (wheel(version="1.0", headers=["Version: 1.0.0"]),),
    "a name that starts as a standard module's": (sdist("json-demo"),),
}
# fmt: on
