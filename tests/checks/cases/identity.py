"""Cases for `checks/rules/identity.py`."""

from tests.checks.makers import LINUX, Case, header, holding, wheel

# fmt: off
CASES = [
    Case("dist-info-name-mismatch", "demo-1.2.0+cpu.dist-info", wheel(stem="demo-1.2.0+cpu")),
    Case("pypi-dist-info-spelling", "Demo-1.2.0.dist-info", wheel(stem="Demo-1.2.0")),
    Case("data-folder-invalid", "demo-1.2.0+cpu.data", holding({"demo-1.2.0+cpu.data/scripts/tool": ""})),
    Case("data-folder-invalid", "demo-1.2.0.data/bin/tool", holding({"demo-1.2.0.data/bin/tool": ""})),
    Case("wheel-file-invalid", "'2.0'", wheel(dist_info={"WHEEL": "Wheel-Version: 2.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"})),
    Case("wheel-tag-mismatch", "linux_x86_64", wheel(tag=LINUX, wheel_tag="cp311-cp311-linux_x86_64")),
    Case("wheel-tag-mismatch", "build tag '1'", wheel(file_name="demo-1.2.0-1-py3-none-any.whl")),
    Case("platform-tag-uninstallable", "macosx_13_0_arm64", wheel(tag="py3-none-macosx_12_3_arm64"), also=("pypi-platform-tag",)),
    Case("platform-tag-uninstallable", "macosx_11_0_arm64", wheel(tag="py3-none-macosx_10_9_arm64")),
    Case("abi-tag-uninstallable", "cp312-cp311-win32", wheel(tag="cp312-cp311-win32")),
    Case("abi-tag-uninstallable", "python3-none-any", wheel(tag="python3-none-any")),
    Case("abi-tag-uninstallable", "cp311-cp311-any", wheel(tag="cp311-cp311-any")),
    Case("pypi-license-file-missing", "licenses/LICENSE", header("License-File: LICENSE")),
]
# fmt: on
