"""Precompiled GPU kernels."""

from pathlib import Path

_HERE = Path(__file__).parent


def kernel_path(name: str, architecture: str) -> Path:
    """The file to give cuModuleLoad: the cubin for, say, `sm_90`, else PTX for the driver."""
    for path in (_HERE / "cubins" / architecture / f"{name}.cubin", _HERE / "ptx" / f"{name}.ptx"):
        if path.is_file():
            return path
    raise LookupError(f"There is no kernel named {name!r}.")
