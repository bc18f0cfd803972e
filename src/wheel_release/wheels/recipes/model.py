"""A patch recipe, once it is read."""

from dataclasses import dataclass

from packaging.requirements import Requirement

from wheel_release.system.globs import MemberGlob


@dataclass(frozen=True)
class Entry:
    place: str  # such as `recipe.yml, line 7`
    optional: bool


@dataclass(frozen=True)
class Files(Entry):
    glob: MemberGlob


@dataclass(frozen=True)
class RequirementEntry(Entry):
    text: str
    requirement: Requirement


@dataclass(frozen=True)
class Replacement(Files):
    old: str
    new: str


@dataclass(frozen=True)
class Rpath(Files):
    entries: tuple[str, ...]
    keeps_existing: bool  # `add`, not `set`
    force: bool | None  # None keeps the kind of rpath that the library has


@dataclass(frozen=True)
class Patch(Entry):
    match: str
    remove: list[Files]
    keep: list[Files]
    pin_requirements: list[RequirementEntry]
    add_requirements: list[RequirementEntry]
    remove_requirements: list[RequirementEntry]
    replace_text: list[Replacement]
    rpath: list[Rpath]
    replace_needed: list[Replacement]
