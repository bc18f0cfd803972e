"""Cases for `checks/rules/last_release.py`."""

from tests.checks.makers import (
    COMPARE,
    LINUX,
    NOISE,
    earlier,
    header,
    holding,
    sdist,
    together,
    warns,
    wheel,
)

# fmt: off
CASES = [
    warns("compare-nothing-earlier", "its first", together(wheel(), earlier(wheel("other"))), COMPARE),
    warns("compare-version-not-newer", "1.3.0", together(wheel(), earlier(wheel(version="1.3.0"))), COMPARE),
    warns("compare-platform-dropped", "win32, the sdist", together(wheel(tag=LINUX), earlier(together(wheel(version="1.1", tag="cp311-cp311-win32"), sdist(version="1.1")))), COMPARE),
    warns("compare-platform-dropped", "manylinux_2_17", together(wheel(tag=LINUX), earlier(wheel(version="1.1", tag="cp311-cp311-manylinux2014_x86_64"))), COMPARE),
    warns("compare-python-dropped", "cp39", together(wheel(tag=LINUX), earlier(wheel(version="1.1", tag=LINUX.replace("311", "39")))), COMPARE),
    warns("compare-package-gone", "extra", together(wheel(), earlier(holding({"extra/__init__.py": ""}, version="1.1"))), COMPARE),
    warns("compare-files-gone", "had 14", together(wheel(), earlier(holding({f"demo/{n}": "" for n in range(10)}, version="1.1"))), COMPARE),
    warns("compare-size-changed", "KiB", together(wheel(), earlier(holding(NOISE, version="1.1"))), COMPARE),
    warns("compare-requirements-changed", "has numpy", together(header("Requires-Dist: numpy"), earlier(wheel(version="1.1"))), COMPARE),
]
# fmt: on
