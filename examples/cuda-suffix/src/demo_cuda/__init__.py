"""A native library, built with and without the CUDA runtime."""

import ctypes
from pathlib import Path

from demo_cuda.version import __version__  # written by the build

__all__ = ["__version__", "cuda_status"]

_library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libdemo.so"))
_library.demo_cuda_status.restype = ctypes.c_char_p


def cuda_status() -> str | None:
    """`cudaSuccess`, or the runtime's name for why there is no GPU. None in the CPU variant."""
    status = _library.demo_cuda_status()
    return status.decode() if status else None
