"""A quick build back end that finds packages as setuptools does, and packs all that it sees."""

import base64
import hashlib
import io
import os
import tarfile
import zipfile

METADATA = b"Metadata-Version: 2.4\nName: demo\nVersion: 1.2.0\nSummary: A demo\n"
WHEEL = b"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def files_under(root):
    found = {}
    for folder, children, names in os.walk(root):
        children[:] = [name for name in children if name not in (".git", "__pycache__")]
        for name in names:
            with open(f"{folder}/{name}", "rb") as file:  # noqa: PTH123 - pathlib is slow to import
                found[os.path.relpath(f"{folder}/{name}", root)] = file.read()
    return found


def visible_files():
    return {path: data for path, data in files_under(".").items() if not path.startswith(".")}


def build_sdist(folder, config_settings=None):
    with tarfile.open(f"{folder}/demo-1.2.0.tar.gz", "w:gz") as tar:
        for path, data in (visible_files() | {"PKG-INFO": METADATA}).items():
            member = tarfile.TarInfo(f"demo-1.2.0/{path}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return "demo-1.2.0.tar.gz"


def build_wheel(folder, config_settings=None, metadata_directory=None):
    members = files_under("src") or {p: data for p, data in visible_files().items() if "/" in p}
    packages = {path.partition("/")[0] for path in members}
    assert packages == {"demo"}, f"several top-level packages in a flat layout: {packages}"
    members |= {"demo-1.2.0.dist-info/METADATA": METADATA, "demo-1.2.0.dist-info/WHEEL": WHEEL}
    record = "demo-1.2.0.dist-info/RECORD,,\n"
    for path, data in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        record += f"{path},sha256={digest},{len(data)}\n"
    with zipfile.ZipFile(f"{folder}/demo-1.2.0-py3-none-any.whl", "w") as wheel:
        for path, data in (members | {"demo-1.2.0.dist-info/RECORD": record}).items():
            wheel.writestr(path, data)
    return "demo-1.2.0-py3-none-any.whl"
