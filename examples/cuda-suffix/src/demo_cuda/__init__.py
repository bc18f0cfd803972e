"""A native library, built with and without the CUDA runtime."""

import ctypes
from pathlib import Path

from demo_cuda.version import __version__  # written by the build

__all__ = ["__version__", "cuda_version"]

_library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libdemo.so"))


def cuda_version() -> int | None:
    """The loaded CUDA runtime's version, such as 11070, or None in the CPU variant."""
    return _library.demo_cuda_version() or None
