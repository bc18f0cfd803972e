"""GPU kernels, as files."""

from pathlib import Path


def kernels() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.ptx"))
