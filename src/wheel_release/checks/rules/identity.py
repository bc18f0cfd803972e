"""Rules that a wheel's file name, folders and WHEEL file tell one story."""

from packaging.tags import parse_tag

from wheel_release.checks.facts import WheelFacts
from wheel_release.checks.rule import Faults, Rules
from wheel_release.core import phrases
from wheel_release.wheels.compatibility.installable import impossible_abi, unknown_platforms
from wheel_release.wheels.compatibility.platform import Platform

rules = Rules(WheelFacts, "Names and tags")

_DATA_SCHEMES = ("purelib", "platlib", "scripts", "headers", "data")
_MOST_TAGS = 100_000  # a dotted set multiplies out; no file name holds this many
_NO_RENAMING = "Renaming a wheel is not enough: use rewrite-wheel, or build it again."


def _means_this_wheel(facts: WheelFacts) -> bool:
    return facts.file.name.is_meant_by(facts.wheel.dist_info.removesuffix(".dist-info"))


@rules.error("dist-info-name-mismatch")
def dist_info_name(facts: WheelFacts) -> Faults:
    """`.dist-info` names another project or version than the file does. The wheel was renamed."""
    if not _means_this_wheel(facts):
        wheel = facts.wheel
        yield f"The file name says {wheel.name.stem}, the folder {wheel.dist_info}. {_NO_RENAMING}"


@rules.pypi_refusal("pypi-dist-info-spelling")
def dist_info_spelling(facts: WheelFacts) -> Faults:
    """`.dist-info` is not spelled exactly as the file name is."""
    wanted = f"{facts.wheel.name.stem}.dist-info"
    if facts.wheel.dist_info != wanted and _means_this_wheel(facts):
        yield (
            f"PyPI looks for {wanted}, spelled as in the file name, but the folder is "
            f"{facts.wheel.dist_info}. Build with a current back end."
        )


@rules.error("data-folder-invalid")
def data_folder(facts: WheelFacts) -> Faults:
    """A top-level `.data` folder is not named after `.dist-info`, or holds something outside
    `purelib`, `platlib`, `scripts`, `headers` and `data`.
    """
    wanted = facts.wheel.dist_info.removesuffix(".dist-info") + ".data"
    if others := [f for f in facts.wheel.top_folders if f.endswith(".data") and f != wanted]:
        yield f"{phrases.some(others)} must be named {wanted}, after .dist-info. {_NO_RENAMING}"
    schemes = tuple(f"{wanted}/{scheme}/" for scheme in _DATA_SCHEMES)
    inside = (name for name in facts.wheel.files if name.startswith(f"{wanted}/"))
    if lost := [name for name in inside if not name.startswith(schemes)]:
        yield (
            f"Installers do not know where to put {phrases.some(lost)}. "
            f"Move each into one of {', '.join(_DATA_SCHEMES)}."
        )


@rules.error("wheel-file-invalid")
def wheel_file_fields(facts: WheelFacts) -> Faults:
    """WHEEL lacks `Wheel-Version: 1.x` or `Root-Is-Purelib`."""
    if facts.wheel_file is None:
        return
    version = facts.wheel_file.value("Wheel-Version")
    if version.partition(".")[0] != "1":
        yield f"WHEEL has Wheel-Version {version!r}; installers know only 1.x. Build it again."
    if facts.wheel_file.value("Root-Is-Purelib").lower() not in ("true", "false"):
        yield "WHEEL must set Root-Is-Purelib to true or false. Build the wheel again."


@rules.error("wheel-tag-mismatch")
def tags(facts: WheelFacts) -> Faults:
    """The tags or the build number in the file name are not those in WHEEL. `retag-wheel` with no
    tag mends this, if the binaries honour the name. `manylinux2014` and `manylinux_2_17` count as
    one tag.
    """
    if facts.wheel_file is None:
        return
    name, stated = facts.wheel.name, facts.wheel_file.values("Tag")
    named = f"{name.python}-{name.abi}-{name.platform}"
    remedy = "retag-wheel changes both together, once it has read the binaries."
    if _meanings(stated) != _meanings([named]):
        said = phrases.some(stated) or "no tag"
        yield f"The file name says {named}, but WHEEL says {said}. {remedy}"
    if (build := facts.wheel_file.value("Build")) != name.build:
        yield f"The file name has the build tag {name.build!r}, but WHEEL has {build!r}. {remedy}"


def _meanings(tag_sets: list[str]) -> set[tuple[str, str, str]]:
    try:
        most = max(1, _MOST_TAGS // max(1, len(tag_sets)))
        expanded = [tag for text in tag_sets for tag in parse_tag(text, limit=most)]
    except ValueError:
        return set()
    return {(t.interpreter, t.abi, Platform.parse(t.platform).canonical_tag) for t in expanded}


@rules.error("platform-tag-uninstallable")
def uninstallable(facts: WheelFacts) -> Faults:
    """No installer looks for a tag such as `macosx_12_3_arm64`: from macOS 11 on, the minor version
    is 0. Nor for `macosx_10_9_arm64`, since arm64 starts at 11. Such a tag is passed over where the
    wheel's other tags serve the same machines.
    """
    return unknown_platforms(facts.wheel.name)


@rules.error("abi-tag-uninstallable")
def abi_fits(facts: WheelFacts) -> Faults:
    """The ABI tag cannot go with the Python or platform tag, as in `cp312-cp311`, `py3-abi3` or
    `cp311-cp311-any`, or the Python tag is misspelt, as in `python3`. No installer picks the wheel.
    `retag-wheel` only warns of it.
    """
    return impossible_abi(facts.wheel.name)


@rules.pypi_refusal("pypi-license-file-missing")
def licence_files(facts: WheelFacts) -> Faults:
    """A declared licence file is not under `.dist-info/licenses/`. This applies from
    Metadata-Version 2.4.
    """
    for declared in facts.file.metadata.get("license_files", []):
        if (path := f"{facts.wheel.dist_info}/licenses/{declared}") not in facts.wheel.files:
            yield (
                f"METADATA declares the licence file {declared}, but {path} is missing. "
                "Build with a current back end, and keep the file inside the package's folder."
            )
