"""Reads a patch recipe, and refuses what it does not understand, with the line."""

from pathlib import Path

from wheel_release.globs import MemberGlob
from wheel_release.recipes.model import Files, Patch, Replacement, RequirementEntry, Rpath
from wheel_release.recipes.yaml_nodes import Node
from wheel_release.wheels.distribution import parse_requirement
from wheel_release.wheels.names import decode_plus

FORMAT_VERSION = "1"
_EDITS = ("remove", "keep", "requires", "replace-text", "rpath", "replace-needed")

Fields = dict[str, Node]


def load_recipe(path: Path) -> list[Patch]:
    fields = Node.load(path).fields(("version", "patches"), ())
    if (version := fields["version"].text().strip()) != FORMAT_VERSION:
        fields["version"].refuse(f"This wheel-release reads version 1, not {version}.")
    if not (patches := fields["patches"].items()):
        fields["patches"].refuse("There are no patches. Add one, or leave out --patch.")
    return [_patch(node) for node in patches]


def _items(fields: Fields, key: str) -> list[Node]:
    return fields[key].items() if key in fields else []


def _is_optional(fields: Fields) -> bool:
    return "optional" in fields and fields["optional"].boolean()


def _glob(node: Node) -> MemberGlob:
    return MemberGlob(node.text().strip())


def _patch(node: Node) -> Patch:
    fields = node.fields((), ("match", "optional", *_EDITS))
    if not any(_items(fields, key) for key in _EDITS):
        node.refuse(f"This patch changes nothing. Give it one of {', '.join(_EDITS)}.")
    requires: Fields = {}
    if _items(fields, "requires"):
        requires = fields["requires"].fields((), ("pin", "add", "remove"))
    return Patch(
        node.place,
        _is_optional(fields),
        match=decode_plus(fields["match"].text().strip()) if "match" in fields else "*",
        remove=[_files(item) for item in _items(fields, "remove")],
        keep=[_files(item) for item in _items(fields, "keep")],
        pin_requirements=[_requirement(item, pins=True) for item in _items(requires, "pin")],
        add_requirements=[_requirement(item) for item in _items(requires, "add")],
        remove_requirements=[_requirement(item) for item in _items(requires, "remove")],
        replace_text=[_replacement(item, of_text=True) for item in _items(fields, "replace-text")],
        rpath=[_rpath(item) for item in _items(fields, "rpath")],
        replace_needed=[_replacement(item) for item in _items(fields, "replace-needed")],
    )


def _files(node: Node) -> Files:
    fields = node.fields(("files",), ("optional",)) if node.is_mapping else {"files": node}
    return Files(node.place, _is_optional(fields), _glob(fields["files"]))


def _requirement(node: Node, *, pins: bool = False) -> RequirementEntry:
    fields = node.fields(("name",), ("optional",)) if node.is_mapping else {"name": node}
    text = " ".join(fields["name"].text().split())
    if (requirement := parse_requirement(text)) is None:
        node.refuse(f"{text!r} is not a requirement. Write one like numpy>=2.")
    if pins and (not requirement.specifier or requirement.marker or requirement.extras):
        node.refuse(f"A pin is a name and a version, like {requirement.name}==1.2.3, and no more.")
    return RequirementEntry(node.place, _is_optional(fields), text, requirement)


def _replacement(node: Node, *, of_text: bool = False) -> Replacement:
    fields = node.fields(("files", "old", "new"), ("optional",))
    old, new = fields["old"].text(), fields["new"].text(may_be_empty=of_text)
    if not of_text:
        old, new = old.strip(), new.strip()
    return Replacement(node.place, _is_optional(fields), _glob(fields["files"]), old, new)


def _rpath(node: Node) -> Rpath:
    fields = node.fields(("files",), ("set", "add", "force", "optional"))
    if ("set" in fields) == ("add" in fields):
        node.refuse("An rpath edit has either set or add. Give it one of the two.")
    paths = [*_items(fields, "set"), *_items(fields, "add")]
    parts = (part for path in paths for part in path.text(may_be_empty=True).split(":"))
    return Rpath(
        node.place,
        _is_optional(fields),
        _glob(fields["files"]),
        entries=tuple(filter(None, map(str.strip, parts))),
        keeps_existing="add" in fields,
        force=fields["force"].boolean() if "force" in fields else None,
    )
