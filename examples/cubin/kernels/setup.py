"""Take the version from the repository's version.txt, and assemble each PTX file into cubins."""

import shutil
import subprocess
from email.parser import HeaderParser
from importlib import metadata
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ARCHITECTURES = ("sm_80", "sm_90", "sm_100")


def read_version() -> str:
    """An sdist has nothing above this folder, but records the version that it was made with."""
    if (recorded := Path("PKG-INFO")).exists():
        return HeaderParser().parsestr(recorded.read_text(encoding="utf-8"))["Version"]
    return Path("../version.txt").read_text(encoding="utf-8").strip()


def find_ptxas() -> str | None:
    try:
        programs = metadata.distribution("nvidia-cuda-nvcc-cu12").locate_file(
            "nvidia/cuda_nvcc/bin"
        )
    except metadata.PackageNotFoundError:
        return None
    return shutil.which("ptxas", path=str(programs))


class BuildWithKernels(build_py):
    def run(self) -> None:
        super().run()
        if not (ptxas := find_ptxas()):
            self.warn("There is no ptxas for this platform, so the wheel gets PTX but no cubins.")
            return
        for architecture in ARCHITECTURES:
            folder = Path(self.build_lib, "demo_kernels", "cubins", architecture)
            folder.mkdir(parents=True, exist_ok=True)
            for source in Path("src/demo_kernels/ptx").glob("*.ptx"):
                cubin = folder / f"{source.stem}.cubin"
                subprocess.run([ptxas, f"-arch={architecture}", source, "-o", cubin], check=True)


setup(version=read_version(), cmdclass={"build_py": BuildWithKernels})
