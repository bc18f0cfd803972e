"""RECORD against the members of its wheel, in both directions."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wheel_release.wheels.record import ALGORITHMS
from wheel_release.wheels.wheel import Wheel

_SOUND_HASHES = tuple(f"{algorithm}=" for algorithm in sorted(ALGORITHMS))


@dataclass
class RecordAudit:
    """Each field lists paths."""

    backslashed: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    unhashed: list[str] = field(default_factory=list)
    mismatched: list[str] = field(default_factory=list)
    lists_itself: bool = False


def audit_record(wheel: Wheel, hashes: Mapping[str, str]) -> RecordAudit:
    """A member that is not in `hashes` is judged by its size alone."""
    files, rows, audit = wheel.files, wheel.record.rows, RecordAudit()
    strangers = [path for path in rows if path not in files]
    audit.backslashed = [path for path in strangers if "\\" in path]
    # Once this is reported, the rows are read as meant, and not as missing files as well.
    meant = {path.replace("\\", "/"): rows[path] for path in strangers}
    rows = rows | meant if audit.backslashed else rows
    audit.lists_itself = wheel.record_path in rows
    exempt = {wheel.record_path, *wheel.signature_paths}
    audit.absent = [p for p in meant if p not in files and p not in exempt and p[-1:] != "/"]
    for path, member in files.items():
        if path in exempt:
            continue
        if (row := rows.get(path)) is None:
            audit.unlisted.append(path)
            continue
        _, stated_hash, size = row
        if not stated_hash.startswith(_SOUND_HASHES):
            audit.unhashed.append(path)
        elif (size and size != str(member.size)) or (
            path in hashes and stated_hash.rstrip("=") != hashes[path]
        ):
            audit.mismatched.append(path)
    return audit
