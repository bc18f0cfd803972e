"""A native library, built with and without the CUDA runtime."""

import ctypes
from pathlib import Path

from demo_cuda.version import __version__  # written by the build

__all__ = ["__version__", "cuda_status", "scale"]

_library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libdemo.so"))
_library.demo_cuda_status.restype = ctypes.c_char_p
_library.demo_scale.restype = ctypes.c_char_p


def cuda_status() -> str | None:
    """`cudaSuccess`, or the runtime's name for why there is no GPU. None in the CPU variant."""
    status = _library.demo_cuda_status()
    return status.decode() if status else None


def scale(values: list[float], factor: float) -> list[float]:
    """Multiplies on the GPU in the CUDA variant."""
    array = (ctypes.c_float * len(values))(*values)
    error = _library.demo_scale(array, len(values), ctypes.c_float(factor)) if values else None
    if error:
        raise RuntimeError(error.decode())
    return list(array)
