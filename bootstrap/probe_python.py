"""Print this interpreter's path if it can run the tool; fail in any way if it cannot.

With `--locked` it must also be one for which the hash-locked list has ready-made wheels.
"""

import importlib.util
import sys
import sysconfig

OLDEST, NEWEST_LOCKED = (3, 11), (3, 15)


def can_run_the_tool() -> bool:
    modules = ("_ssl", "ensurepip", "pip", "venv")
    return sys.version_info[:2] >= OLDEST and all(map(importlib.util.find_spec, modules))


def has_locked_wheels() -> bool:
    return (
        sys.implementation.name == "cpython"
        and sys.version_info[:2] <= NEWEST_LOCKED
        and sys.maxsize > 2**32
        and sysconfig.get_platform() != "win-arm64"
        and not sysconfig.get_config_var("Py_GIL_DISABLED")
    )


if __name__ == "__main__":
    if not can_run_the_tool() or ("--locked" in sys.argv and not has_locked_wheels()):
        sys.exit(1)
    sys.stdout.buffer.write(sys.executable.encode())
