"""Build the variant that $VARIANT names: `cpu`, or a label that starts with `cu117`.

Like PyTorch's, the CUDA variant carries a renamed copy of NVIDIA's runtime.
"""

import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

VARIANT = os.environ.get("VARIANT", "cpu")
VERSION = f"{Path('version.txt').read_text(encoding='utf-8').strip()}+{VARIANT}"
BUNDLED_RUNTIME = "libcudart-bundled.so.11.0"


def bundle_runtime(folder: Path) -> None:
    package = metadata.distribution("nvidia-cuda-runtime-cu11")
    copy = folder / BUNDLED_RUNTIME
    shutil.copy(package.locate_file("nvidia/cuda_runtime/lib/libcudart.so.11.0"), copy)
    subprocess.run(["patchelf", "--set-soname", BUNDLED_RUNTIME, copy], check=True)


def compile_library(folder: Path, name: str, *flags: str) -> None:
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-O2", "-Isrc/demo_cuda/include"]
    command += [f"native/{name}.c", "-o", f"{folder}/lib{name}.so"]
    subprocess.run([*command, f"-L{folder}", "-Wl,-rpath,$ORIGIN", *flags], check=True)


class BuildWithLibraries(build_py):
    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "demo_cuda")
        (package / "version.py").write_text(f'__version__ = "{VERSION}"\n', encoding="utf-8")
        libraries = package / "lib"
        shutil.rmtree(libraries, ignore_errors=True)  # another variant's
        libraries.mkdir()
        if VARIANT == "cpu":
            compile_library(libraries, "demo")
        else:
            bundle_runtime(libraries)
            compile_library(libraries, "demo_device", f"-l:{BUNDLED_RUNTIME}")
            compile_library(libraries, "demo", "-DWITH_CUDA", "-ldemo_device")


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    """The libraries are loaded with ctypes, so they depend on the platform alone."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=VERSION,
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithLibraries, "bdist_wheel": WheelForAnyPython},
)
