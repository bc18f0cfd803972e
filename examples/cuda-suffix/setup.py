"""Build the variant that $VARIANT names: `cpu`, or a label that starts with `cu117`.

Like PyTorch's, the CUDA variant carries a renamed copy of NVIDIA's runtime.
"""

import os
import shutil
import struct
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

VARIANT = os.environ.get("VARIANT", "cpu")
VERSION = f"{Path('version.txt').read_text(encoding='utf-8').strip()}+{VARIANT}"
BUNDLED_RUNTIME = "libcudart-bundled.so.11.0"
ARCHITECTURES = (70, 75, 80, 86)  # later GPUs compile the PTX
PTX, CUBIN = 1, 2


def bundle_runtime(folder: Path) -> None:
    package = metadata.distribution("nvidia-cuda-runtime-cu11")
    copy = folder / BUNDLED_RUNTIME
    shutil.copy(package.locate_file("nvidia/cuda_runtime/lib/libcudart.so.11.0"), copy)
    subprocess.run(["patchelf", "--set-soname", BUNDLED_RUNTIME, copy], check=True)


def image(code_format: int, architecture: int, code: bytes) -> bytes:
    """One entry of a fat binary, as NVIDIA's fatbinary writes it. Its wheel has only ptxas."""
    code += bytes(8 - len(code) % 8)
    if code_format == PTX:
        version, options = (0, 7), struct.pack("<I12x", 72)  # an empty list of compiler options
    else:
        version, options = (7, 1), b""
    sizes = struct.pack("<IQ4xI", 64 + len(options), len(code), 64 if options else 0)
    target = struct.pack("<HHI8xQ16x", *version, architecture, 0x11)  # 64 bits, for Linux
    return struct.pack("<HH", code_format, 0x101) + sizes + target + options + code


def assemble_kernel(folder: Path) -> None:
    package = metadata.distribution("nvidia-cuda-nvcc-cu11")
    ptxas = package.locate_file("nvidia/cuda_nvcc/bin/ptxas")
    source, cubin = Path("native/scale.ptx"), folder / "scale.cubin"
    images = image(PTX, ARCHITECTURES[0], source.read_bytes())
    for architecture in ARCHITECTURES:
        subprocess.run([ptxas, f"-arch=sm_{architecture}", source, "-o", cubin], check=True)
        images += image(CUBIN, architecture, cubin.read_bytes())
    header = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(images))
    (folder / "scale.fatbin").write_bytes(header + images)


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
            with tempfile.TemporaryDirectory() as kernels:
                assemble_kernel(Path(kernels))
                flags = (f"-Wa,-I{kernels}", f"-l:{BUNDLED_RUNTIME}")
                compile_library(libraries, "demo_device", *flags)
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
