"""Published files against check-dist: false alarms on popular ones, and who sees known defects."""

import re
import subprocess
from pathlib import Path

from benchmarks.measuring import peers, print_table
from benchmarks.wheels import LARGE_TORCH
from tests.support.downloads import real_sdist, real_wheel
from wheel_release import checks

# Requirement, Python and platform, as pip takes them; then the errors that the file deserves.
KNOWN = {
    ("tokenizers==0.13.3", "3.10", "macosx_10_11_x86_64"): ["wheel-tag-mismatch"],
    ("tokenizers==0.8.0", "3.7", "macosx_10_11_x86_64"): [
        "wheel-tag-mismatch",
        "binary-needs-newer-macos",
    ],
    ("torchvision==0.14.0", "3.9", "manylinux1_x86_64"): [
        "record-own-row-missing",
        "wheel-tag-mismatch",
        "binary-needs-newer-glibc",
    ],
    ("torchvision==0.12.0", "3.10", "win_amd64"): ["record-backslashes", "record-hash-mismatch"],
    ("qcs-sdk-python==0.21.13", "3.10", "manylinux_2_28_x86_64"): [
        "member-damaged",
        "zip-headers-disagree",
    ],
    ("deepmerge==1.0.0", "3.11", "any"): ["wheel-empty"],
    ("tokenizers==0.13.3", "3.10", "macosx_12_0_arm64"): [],
    ("tokenizers==0.13.3", "3.10", "win32"): [],
    ("tokenizers==0.13.3", "3.10", "manylinux2014_x86_64"): [],
    ("setuptools==75.1.0", "3.11", "any"): [],
    ("flashinfer-cubin==0.4.0", "3.11", "any"): [],
}
_POPULAR = {
    "any": """
        attrs==26.1.0 django==6.1.4 flask==3.1.3 jupyterlab-server==2.29.0 pip==26.3.1
        poetry==2.5.3 protobuf==7.37.1 pytest==9.2.0 requests==2.34.2 rich==15.0.0
        setuptools==84.2.1 sphinx==9.2.0 sympy==1.14.0 urllib3==2.8.1 virtualenv==21.19.0
    """,
    "manylinux_2_28_x86_64": """
        cmake==4.5.1 cryptography==51.0.1 debugpy==1.8.23 grpcio==1.86.1 lxml==6.2.1
        numpy==2.5.5 nvidia-cuda-nvcc-cu12==12.9.86 patchelf==0.19.3.0 pillow==13.0.0
        playwright==1.66.1 psutil==7.2.2 psycopg2-binary==2.9.13 pyarrow==27.0.0
        pydantic-core==2.50.5 ruff==0.17.8
    """,
    "manylinux_2_28_aarch64": """
        orjson==3.13.0 pyzmq==27.3.0 scipy==1.18.1 uv==0.13.15
    """,
    "musllinux_1_2_x86_64": """
        aiohttp==3.14.5 numpy==2.5.5 pyyaml==6.0.5 rpds-py==2026.9.1
    """,
    "macosx_14_0_arm64": """
        charset-normalizer==3.5.3 cryptography==51.0.1 ninja==1.13.2 numpy==2.5.5
        onnxruntime==1.32.0 pandas==3.1.2 pillow==13.0.0 tokenizers==1.0.0
    """,
    "macosx_14_0_x86_64": """
        black==26.12.0 cffi==2.1.1 lxml==6.2.1 matplotlib==3.11.2
    """,
    "win_amd64": """
        debugpy==1.8.23 maturin==1.16.0 numpy==2.5.5 pyinstaller==6.22.3 pywin32==312
        regex==2026.12.23 scikit-learn==1.10.0
    """,
    "win32": """
        markupsafe==3.0.4
    """,
    "win_arm64": """
        msgpack==1.2.4
    """,
}
WHEELS = [
    (name, "3.13", platform) for platform, names in _POPULAR.items() for name in names.split()
]
# Its WHEEL says py3-none-any, and `readelf -V` shows that its node needs glibc 2.28, not 2.5.
TRUE_DEFECTS = {"playwright==1.66.1": ["wheel-tag-mismatch", "binary-needs-newer-glibc"]}
_POPULAR_SDISTS = """
    requests==2.34.2 flask==3.1.3 attrs==26.1.0 rich==15.0.0 django==5.2.20 markupsafe==3.0.4
    pytest==9.2.0 pip==26.3.1 packaging==26.4 click==8.5.1 msgpack==1.2.4 rpds-py==2026.9.1
"""
SDISTS = _POPULAR_SDISTS.split()


_COMPLAINT = re.compile(
    r"\bW\d{3}\b.*|(?<=\d\. \[)[a-z-]+|(?<=: )invalid wheel.*|\w+Error\b.*|BadZipFile.*"
)


def _findings(path: Path) -> tuple[list[str], list[str]]:
    # Some of these projects have had PyPI's size limit raised.
    findings = checks.check([path], checks.Settings(max_size=1 << 40)).findings
    errors, warnings = ({f.id for f in findings if f.is_error is kind} for kind in (True, False))
    return sorted(errors), sorted(warnings)


def false_alarms() -> None:
    paths = [*(real_wheel(*wheel) for wheel in WHEELS), *map(real_sdist, SDISTS)]
    verdicts = {path.name: _findings(path) for path in paths}
    print(f"{len(WHEELS)} wheels and {len(SDISTS)} sdists. Those with a finding:\n")
    print_table(
        ("File", "Errors", "Warnings"),
        [(name, *map(", ".join, found)) for name, found in verdicts.items() if any(found)],
    )


def defects() -> None:
    """A peer's complaints are shown, since a non-zero exit may be about something else."""
    for wheel in [*(wheel for wheel, errors in KNOWN.items() if errors), LARGE_TORCH]:
        path = real_wheel(*wheel)
        print(f"{path.name}\n  check-dist: {', '.join(_findings(path)[0])}")
        for peer, *arguments in (["twine", "check"], ["check-wheel-contents"], ["pydistcheck"]):
            done = subprocess.run(
                [peers() / peer, *arguments, path], capture_output=True, text=True
            )
            codes = sorted(set(_COMPLAINT.findall(done.stdout + done.stderr)))
            print(f"  {peer}: exit {done.returncode} {', '.join(codes)}", flush=True)


def main() -> None:
    false_alarms()
    defects()
