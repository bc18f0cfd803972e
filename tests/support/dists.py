"""Real wheels and sdists, written with the standard library and not with the code under test."""

import base64
import csv
import hashlib
import io
import tarfile
import warnings
import zipfile

from installer.sources import WheelFile
from packaging.tags import parse_tag


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def metadata_text(name, version, headers=(), description="A demo.\n"):
    """A header given here replaces the default of that name."""
    defaults = {
        "Metadata-Version": "2.4",
        "Name": name,
        "Version": version,
        "Summary": "A demo",
        "Description-Content-Type": "text/markdown",
    }
    given = {header.partition(":")[0] for header in headers}
    lines = [f"{key}: {value}" for key, value in defaults.items() if key not in given]
    return "".join(f"{line}\n" for line in [*lines, *headers]) + f"\n{description}"


def record_text(members, record_path):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for path, content in members.items():
        if not path.endswith("/"):
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            writer.writerow([path, f"sha256={digest.decode()}", len(content)])
    writer.writerow([record_path, "", ""])
    return text.getvalue()


class Unseekable(io.RawIOBase):
    """Makes zipfile write data descriptors."""

    def __init__(self, file):
        self.write = file.write


def make_wheel(
    folder,
    name="demo",
    version="1.2.0",
    tag="py3-none-any",
    *,
    files=None,
    headers=(),
    description="A demo.\n",
    dist_info=None,
    wheel_tag=None,
    stem=None,
    file_name=None,
    edit_record=lambda text: text,
    unrecorded=(),
    executable=(),
    stored=(),
    descriptors=False,
    line_end="\n",
):
    """`dist_info` adds to that folder, or with None removes. `unrecorded` is (path, content)s."""
    package = name.replace("-", "_")
    info = f"{stem or f'{package}-{version}'}.dist-info"
    tags = sorted(map(str, parse_tag(wheel_tag or tag)))
    wheel = "Wheel-Version: 1.0\nGenerator: tests\n"
    wheel += f"Root-Is-Purelib: {str(tag.endswith('-any')).lower()}\n"
    wheel += "".join(f"Tag: {text}\n" for text in tags)
    own = {
        "METADATA": metadata_text(name, version, headers, description).replace("\n", line_end),
        "WHEEL": wheel.replace("\n", line_end),
        **(dist_info or {}),
    }
    members = {f"{package}/__init__.py": "VALUE = 1\n"} if files is None else dict(files)
    members |= {f"{info}/{path}": content for path, content in own.items() if content is not None}
    members = {path: as_bytes(content) for path, content in members.items()}
    entries = [*members.items(), *unrecorded]
    if "RECORD" not in own:
        record = edit_record(record_text(members, f"{info}/RECORD")).replace("\n", line_end)
        entries.append((f"{info}/RECORD", record))
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / (file_name or f"{package}-{version}-{tag}.whl")
    with (
        target.open("wb") as file,
        zipfile.ZipFile(Unseekable(file) if descriptors else file, "w") as archive,
        warnings.catch_warnings(action="ignore"),  # a duplicate name is wanted at times
    ):
        for path, content in entries:
            entry = zipfile.ZipInfo(path, (2024, 5, 6, 7, 8, 10))
            mode = 0o40755 if path.endswith("/") else 0o100755 if path in executable else 0o100644
            entry.create_system, entry.external_attr = 3, mode << 16
            entry.compress_type = zipfile.ZIP_STORED if path in stored else zipfile.ZIP_DEFLATED
            archive.writestr(entry, content)
    return target


def make_sdist(
    folder, name="demo", version="1.2.0", *, files=None, headers=(), file_name=None, extra=()
):
    """An sdist that pip can build. In `files`, None removes; `extra` is TarInfo objects."""
    package = name.replace("-", "_")
    members = {
        "PKG-INFO": metadata_text(name, version, headers),
        "pyproject.toml": (
            '[build-system]\nrequires = ["flit-core"]\nbuild-backend = "flit_core.buildapi"\n'
            f'[project]\nname = "{name}"\nversion = "{version}"\ndescription = "A demo"\n'
        ),
        f"{package}/__init__.py": "VALUE = 1\n",
        **(files or {}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / (file_name or f"{package}-{version}.tar.gz")
    with tarfile.open(target, "w:gz") as archive:
        for path, content in members.items():
            if content is not None:
                entry = tarfile.TarInfo(f"{package}-{version}/{path}")
                entry.size, entry.mtime = len(as_bytes(content)), 1_700_000_000
                archive.addfile(entry, io.BytesIO(as_bytes(content)))
        for entry in extra:
            archive.addfile(entry, io.BytesIO(bytes(entry.size)))
    return target


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def flip_byte(path, inside):
    """Damage the first place where the file holds these bytes."""
    data = bytearray(path.read_bytes())
    data[data.index(inside)] ^= 1
    path.write_bytes(data)


def assert_installable(wheel):
    """By `installer`, which shares no code with the product."""
    with WheelFile.open(wheel) as source:
        source.validate_record()
