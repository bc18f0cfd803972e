"""Carries out a plan: verifies the input, makes the changed members, and writes the output."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wheel_release.core import activity, phrases
from wheel_release.core.findings import ReleaseError, warning
from wheel_release.system.files import scratch_beside
from wheel_release.wheels import record
from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.editing.shrink import shrink
from wheel_release.wheels.editing.spool import Spool
from wheel_release.wheels.editing.zip_writer import ZipWriter, dos_timestamp
from wheel_release.wheels.member_paths import is_unsafe
from wheel_release.wheels.member_reader import CHUNK_BYTES
from wheel_release.wheels.record_audit import RecordAudit, audit_record
from wheel_release.wheels.scan import Scan, scan_sound
from wheel_release.wheels.wheel import Wheel
from wheel_release.wheels.zip_format import UNIX, Member


def verify(wheel: Wheel, *, binaries: bool = False) -> Scan:
    return scan_sound(wheel, None, binaries=binaries)


def write(plan: Plan, scanned: Scan, target: Path) -> None:
    """Adds its warnings to the plan's findings.

    RECORD is trusted for members that `scanned` lacks, unless their row is plainly wrong.
    """
    wheel = plan.wheel
    kept = _kept_members(plan)
    contents = plan.new_contents()
    audit = audit_record(wheel, scanned.hashes)
    misspelt = (path.replace("\\", "/") for path in audit.backslashed)
    doubtful = {*audit.unlisted, *audit.unhashed, *audit.mismatched, *misspelt} & wheel.files.keys()
    if unread := [wheel.files[path] for path in sorted(doubtful - scanned.hashes.keys())]:
        scanned = Scan(scanned.hashes | scan_sound(wheel, unread, binaries=False).hashes)
    stale = _stale_rows(wheel, audit)
    renames = any(plan.new_path(f"{top}/") != f"{top}/" for top in wheel.top_folders)
    changes = contents or plan.edits or plan.removed or plan.shrink or plan.timestamp is not None
    if not (changes or renames or stale):
        shutil.copyfile(wheel.path, target)
        return
    if stale:
        message = f"RECORD was stale, and is written afresh: {stale}. Check what changed the wheel."
        plan.findings.append(warning("record-rewritten", message, wheel.path))
    if signatures := [path for path in wheel.signature_paths if path in wheel.files]:
        message = (
            f"The rewrite voids {phrases.some(signatures)}, so it is dropped. Sign afterwards."
        )
        plan.findings.append(warning("signature-dropped", message, wheel.path))
    # Beside the output, since the system's temporary folder may be too small for a library.
    with scratch_beside(target) as scratch:
        _Rewrite(plan, kept, scanned, scratch).write(contents, target)


def _kept_members(plan: Plan) -> dict[str, Member]:
    """By their new paths, in the output's order, with RECORD last."""
    wheel = plan.wheel
    dropped = {*plan.removed, *wheel.signature_paths, wheel.record_path}
    kept = [member for member in wheel.members if member.name not in dropped]
    if unsafe := [member.name for member in kept if is_unsafe(member.name)]:
        message = f"These paths are not plain and relative: {phrases.some(unsafe)}. Build again."
        raise ReleaseError("zip-unsafe-path", message, wheel.path)
    if plan.timestamp is not None:
        kept.sort(key=lambda member: member.name)
    dist_info = f"{wheel.dist_info}/"
    kept.sort(key=lambda member: member.name.startswith(dist_info))
    template = wheel.files.get(wheel.record_path) or wheel.dist_info_member("METADATA")
    kept.append(replace(template, name=wheel.record_path))
    by_path = {plan.new_path(member.name): member for member in kept}
    if len(by_path) < len(kept):
        counts = Counter(plan.new_path(member.name) for member in kept)
        repeated = [name for name, count in counts.items() if count > 1]
        message = f"In the zip more than once: {phrases.some(repeated)}. Package each file once."
        raise ReleaseError("zip-duplicate-member", message, wheel.path)
    return by_path


def _stale_rows(wheel: Wheel, audit: RecordAudit) -> str:
    faults: dict[str, Sequence[object]] = {
        "wrong hash or size for": [*audit.mismatched, *audit.unhashed],
        "no row for": [*audit.unlisted, *([] if audit.lists_itself else [wheel.record_path])],
        "a row without a member for": audit.absent,
        "backslashes in": audit.backslashed,
        "unreadable:": wheel.record.faults,
        "a blank line at row": wheel.record.blank_rows,
    }
    return "; ".join(f"{what} {phrases.some(items)}" for what, items in faults.items() if items)


class _Rewrite:
    def __init__(self, plan: Plan, kept: dict[str, Member], scanned: Scan, scratch: Path) -> None:
        self._plan, self._wheel, self._kept, self._scratch = plan, plan.wheel, kept, scratch
        self._spool_path = scratch / "spool"
        *self._listed, (self._record_path, self._record_member) = kept.items()
        rows = self._wheel.record.rows.values()
        self._hashes = {row.path: row.hash for row in rows} | scanned.hashes
        self._spooled: dict[Member, Member] = {}

    def write(self, contents: dict[str, bytes], target: Path) -> None:
        with self._spool_path.open("w+b") as spool_file, self._wheel.path.open("rb") as source:
            spool = Spool(spool_file)
            for _, member in self._listed:
                if member.name in self._plan.edits:
                    self._edit_on_disk(member, contents.get(member.name), spool)
                elif member.name in contents:
                    self._replace(member, spool.compress(member, [contents[member.name]]))
            last = self._record_member
            self._replace(last, spool.compress(last, [self._record()]))
            if self._plan.shrink:
                self._shrink(spool)
            total = sum(self._spooled.get(m, m).compressed_size for m in self._kept.values())
            label = f"Writing {self._plan.name}"
            with target.open("wb", CHUNK_BYTES) as file, activity.progress(label, total) as advance:
                writer = ZipWriter(file, advance)
                for path, member in self._kept.items():
                    final = self._spooled.get(member, member)
                    origin = source if final is member else spool_file
                    writer.copy(origin, self._normalised(final), path)
                writer.finish()

    def _replace(self, member: Member, made: tuple[Member, str]) -> None:
        self._spooled[member], self._hashes[member.name] = made

    def _edit_on_disk(self, member: Member, content: bytes | None, spool: Spool) -> None:
        copy = self._scratch / "member"
        with copy.open("wb") as file:
            file.writelines([content] if content else self._wheel.chunks(member))
        for edit in self._plan.edits[member.name]:
            edit(copy)
        with copy.open("rb") as file:
            self._replace(
                member, spool.compress(member, iter(partial(file.read, CHUNK_BYTES), b""))
            )

    def _record(self) -> bytes:
        rows = [
            (path, self._hashes[member.name], self._spooled.get(member, member).size)
            for path, member in self._listed
            if path[-1] != "/"
        ]
        return record.serialise([*rows, (self._record_path, "", "")], self._wheel.record.line_end)

    def _shrink(self, spool: Spool) -> None:
        spool.file.flush()
        current = {self._spooled.get(member, member): member for member in self._kept.values()}
        located = [
            (self._wheel.path if now is original else self._spool_path, now)
            for now, original in current.items()
        ]
        for before, after in shrink(located, spool).items():
            self._spooled[current[before]] = after

    def _normalised(self, member: Member) -> Member:
        """What depends on the clock or the umask of a build is made constant."""
        if self._plan.timestamp is None:
            return member
        mode = 0o040755 if member.is_folder else 0o100755 if member.mode & 0o111 else 0o100644
        moment = dos_timestamp(self._plan.timestamp)
        return replace(member, dos_timestamp=moment, system=UNIX, attributes=mode << 16)
