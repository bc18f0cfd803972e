"""NVIDIA's own programs, from its wheels. None of them needs a GPU."""

import re
import subprocess
import tempfile
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path

from tests.support.downloads import CACHE, real_wheel

LINUX = "manylinux_2_28_x86_64"
CUDA_13 = "nvidia-cuda-nvcc==13.5.37"
CUDA_12 = "nvidia-cuda-nvcc-cu12==12.9.86"
CUOBJDUMP = "nvidia-cuda-cuobjdump==13.5.76"


@cache
def program(name, package=CUDA_13):
    path = CACHE.parent / "nvidia" / package.replace("==", "-") / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            zipfile.ZipFile(real_wheel(package, "3.11", LINUX)) as wheel,
            tempfile.TemporaryDirectory(dir=path.parent) as scratch,
        ):
            [member] = [member for member in wheel.namelist() if member.endswith(f"/bin/{name}")]
            extracted = Path(wheel.extract(member, scratch))
            extracted.chmod(0o755)
            extracted.replace(path)
    return path


def cuobjdump(*arguments, cwd=None):
    command = [program("cuobjdump", CUOBJDUMP), *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def listed_images(library):
    """How many images cuobjdump lists for each target, or None if it cannot read the library."""
    images = Counter()
    for flag, prefix in (("-lelf", "sm"), ("-lptx", "compute")):
        done = cuobjdump(flag, library)
        if done.returncode and "does not contain device code" not in done.stderr:
            return None
        names = re.findall(r"\.sm_(\d+a?)f?\.(?:cubin|ptx)$", done.stdout, re.MULTILINE)
        images.update(f"{prefix}_{name}" for name in names)
    return images


def extracted_images(library):
    """The target and the content of each image, in the library's order."""
    with tempfile.TemporaryDirectory() as scratch:
        images = []
        for flag in ("-xelf", "-xptx"):
            report = cuobjdump(flag, "all", library, cwd=scratch).stdout
            for name, number, suffix in re.findall(r"(\S+\.sm_(\w+)\.(cubin|ptx))", report):
                target = f"{'sm' if suffix == 'cubin' else 'compute'}_{number}"
                images.append((target, Path(scratch, name).read_bytes()))
        return images
