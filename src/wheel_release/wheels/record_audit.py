"""RECORD against the members of its wheel, in both directions."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wheel_release.wheels.record import ALGORITHMS
from wheel_release.wheels.wheel import Wheel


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
    audit = RecordAudit()
    rows = {}
    for path, row in wheel.record.rows.items():
        # Once this is reported, the rows are read as meant, and not as missing files as well.
        if "\\" in path and path not in wheel.files:
            audit.backslashed.append(path)
            path = path.replace("\\", "/")
        rows[path] = row
    audit.lists_itself = wheel.record_path in rows
    exempt = {wheel.record_path, *wheel.signature_paths}
    audit.absent = [p for p in rows if p not in wheel.files and p not in exempt and p[-1:] != "/"]
    for path, member in wheel.files.items():
        if path in exempt:
            continue
        if path not in rows:
            audit.unlisted.append(path)
        elif (row := rows[path]).algorithm not in ALGORITHMS:
            audit.unhashed.append(path)
        elif row.size not in ("", str(member.size)) or (
            path in hashes and row.hash.rstrip("=") != hashes[path]
        ):
            audit.mismatched.append(path)
    return audit
