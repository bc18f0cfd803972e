"""Adds a patch's edits to a wheel's plan. An edit that finds nothing makes the recipe stale."""

import re
from fnmatch import fnmatchcase

from packaging.utils import canonicalize_name

from wheel_release.core import phrases
from wheel_release.core.findings import error
from wheel_release.system.globs import expand_braces
from wheel_release.wheels.binaries import Binary, Format, Role
from wheel_release.wheels.distribution import parse_requirement, valid_requirements
from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.member_paths import any_in
from wheel_release.wheels.recipes import elf_edits, text_edits
from wheel_release.wheels.recipes.model import Entry, Files, Patch, RequirementEntry
from wheel_release.wheels.scan import scan_sound

STALE_REMEDY = "Correct the recipe, or mark the entry optional: true."
_AFTER_THE_NAME = re.compile(r"[^\w.-]")


def applies_to(patch: Patch, plan: Plan) -> bool:
    return any(fnmatchcase(str(plan.wheel.name), text) for text in expand_braces(patch.match))


def apply_patch(patch: Patch, plan: Plan) -> None:
    _remove_files(patch, plan)
    _edit_requirements(patch, plan)
    _replace_text(patch, plan)
    _edit_libraries(patch, plan)


def _stale(plan: Plan, entry: Entry, cause: str) -> None:
    if not entry.optional:
        message = f"{entry.place}: {cause}. {STALE_REMEDY}"
        plan.findings.append(error("recipe-stale", message, plan.wheel.path))


def _select(plan: Plan, entry: Files) -> list[str]:
    """Globs see the input's paths, less what is removed so far. RECORD is not theirs to edit."""
    hidden = {*plan.removed, plan.wheel.record_path}
    selected = entry.glob.select(path for path in plan.wheel.files if path not in hidden)
    if not selected:
        _stale(plan, entry, f"{entry.glob} matches no file{_hint(plan, entry.glob.pattern)}")
    return selected


def _hint(plan: Plan, pattern: str) -> str:
    if "\\" in pattern:
        return " (paths in a wheel have /, on Windows too)"
    folder = f"{pattern.rstrip('/')}/"
    is_folder = any(path.startswith(folder) for path in plan.wheel.files)
    return f" (for all that is in the folder, write {folder}**)" if is_folder else ""


def _remove_files(patch: Patch, plan: Plan) -> None:
    wheel = plan.wheel
    doomed = {path for entry in patch.remove for path in _select(plan, entry)}
    doomed -= {path for entry in patch.keep for path in _select(plan, entry)}
    if vital := sorted(doomed & {f"{wheel.dist_info}/METADATA", f"{wheel.dist_info}/WHEEL"}):
        message = f"{patch.place}: no wheel can do without {phrases.some(vital)}. Narrow the glob."
        plan.findings.append(error("recipe-breaks-wheel", message, wheel.path))
    if not doomed:
        return
    plan.removed |= doomed
    freed = sum(wheel.files[path].size for path in doomed)
    plan.changes.append(f"removed {phrases.count(len(doomed), 'file')} ({phrases.size(freed)})")
    gone, left = sorted(doomed), sorted(wheel.files.keys() - plan.removed)
    plan.removed |= {
        member.name
        for member in wheel.members
        if member.is_folder
        and any(any_in(gone, f) and not any_in(left, f) for f in _folders_of(member.name))
    }


def _folders_of(path: str) -> list[str]:
    return [path[: index + 1] for index, character in enumerate(path) if character == "/"]


def _change_requirement(plan: Plan, entry: RequirementEntry, *, pins: bool) -> None:
    """Pin or remove every line that names the project, or only those with the entry's marker."""
    wanted, changes_before = entry.requirement, len(plan.changes)
    name = canonicalize_name(wanted.name)

    def change(text: str) -> str | None:
        # Parsing every line for every entry would be slow.
        is_named = canonicalize_name(_AFTER_THE_NAME.split(text, maxsplit=1)[0]) == name
        if not is_named or not (present := parse_requirement(text)):
            return text
        if wanted.marker and wanted.marker != present.marker:
            return text
        if not pins:
            plan.changes.append(f"no longer requires {text}")
            return None
        present.specifier, present.url = wanted.specifier, None
        plan.changes.append(f"pin {text} → {present}")
        return str(present)

    plan.headers("METADATA").edit("Requires-Dist", change)
    if len(plan.changes) == changes_before:
        _stale(plan, entry, f"the wheel does not require {wanted.name}")


def _edit_requirements(patch: Patch, plan: Plan) -> None:
    for entry in patch.remove_requirements:
        _change_requirement(plan, entry, pins=False)
    for entry in patch.pin_requirements:
        _change_requirement(plan, entry, pins=True)
    metadata = plan.headers("METADATA")
    present = set(valid_requirements(metadata) if patch.add_requirements else ())
    added = []
    for entry in patch.add_requirements:
        if entry.requirement in present:
            _stale(plan, entry, f"the wheel already requires {entry.text}")
        else:
            present.add(entry.requirement)
            added.append(entry.text)
            plan.changes.append(f"now requires {entry.text}")
    if added:
        metadata.add("Requires-Dist", added)


def _replace_text(patch: Patch, plan: Plan) -> None:
    for entry in patch.replace_text:
        paths = _select(plan, entry)
        holding = [path for path in paths if text_edits.will_hold(plan, path, entry.old)]
        if paths and not holding:
            _stale(plan, entry, f"{entry.old!r} is not in {phrases.some(paths, 3)}")
        if len(entry.old.encode()) != len(entry.new.encode()) and (
            binaries := _binaries(plan, holding)
        ):
            message = (
                f"{entry.place}: text of another length would shift the code in "
                f"{phrases.some(binaries, 3)}. Narrow the glob, or pad the text to the old length."
            )
            plan.findings.append(error("recipe-breaks-wheel", message, plan.wheel.path))
        for path in holding:
            plan.edits[path].append(text_edits.TextEdit(entry.old, entry.new))
        if holding:
            plan.changes.append(f"text {entry.old!r} → {entry.new!r} in {phrases.some(holding, 3)}")


def _binaries(plan: Plan, paths: list[str]) -> dict[str, Binary]:
    members = [plan.wheel.files[path] for path in paths]
    return scan_sound(plan.wheel, members, hashes=False, binaries=True).binaries


def _libraries(plan: Plan, entry: Files) -> dict[str, Binary]:
    """GPU kernels and linker scripts that a glob catches are passed over."""
    paths = _select(plan, entry)
    libraries = {
        path: binary
        for path, binary in _binaries(plan, paths).items()
        if binary.format is Format.ELF and binary.role is not Role.DATA
    }
    if paths and not libraries:
        _stale(plan, entry, f"{entry.glob} matches no ELF library or program")
    return libraries


def _will_need(plan: Plan, path: str, library: Binary) -> tuple[str, ...]:
    """Once the edits planned so far are made."""
    needed = library.needed
    for edit in plan.edits.get(path, ()):
        if isinstance(edit, elf_edits.NeededEdit):
            needed = edit.renamed(needed)
    return needed


def _edit_libraries(patch: Patch, plan: Plan) -> None:
    for rpath in patch.rpath:
        if libraries := _libraries(plan, rpath):
            verb = "gains" if rpath.keeps_existing else "is"
            plan.changes.append(
                f"rpath of {phrases.some(libraries, 3)} {verb} {':'.join(rpath.entries)}"
            )
        for path in libraries:
            plan.edits[path].append(elf_edits.RpathEdit(plan.wheel.path, path, rpath))
    for entry in patch.replace_needed:
        libraries = _libraries(plan, entry)
        needing = [path for path, b in libraries.items() if entry.old in _will_need(plan, path, b)]
        if libraries and not needing:
            _stale(plan, entry, f"{entry.old} is not needed by {phrases.some(libraries, 3)}")
        for path in needing:
            plan.edits[path].append(elf_edits.NeededEdit(plan.wheel.path, path, entry))
        if needing:
            plan.changes.append(f"needed {entry.old} → {entry.new} in {phrases.some(needing, 3)}")
