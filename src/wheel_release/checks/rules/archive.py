"""Rules about a wheel as a zip."""

import posixpath
import unicodedata
from collections import Counter, defaultdict
from itertools import pairwise

from wheel_release.checks.facts import WheelFacts
from wheel_release.checks.rule import Fault, Faults, Rules
from wheel_release.core import phrases
from wheel_release.wheels.binaries import Format
from wheel_release.wheels.member_paths import has_control_character, is_unsafe
from wheel_release.wheels.zip_directory import Oddity

rules = Rules(WheelFacts, "The zip")

_REPACK = "rewrite-wheel --shrink writes the zip afresh"
_BOMB_FROM_BYTES, _BOMB_RATIO = 64 << 20, 50


@rules.error("member-damaged")
def damaged_members(facts: WheelFacts) -> Faults:
    """A member does not inflate, fails its CRC, or is not of its declared size. Build or download
    the file again.
    """
    if damage := [f"{member.name} {cause}" for member, cause in facts.scan.damage.items()]:
        yield f"The zip is damaged: {phrases.some(damage)}. Build or download the file again."


@rules.error("zip-stray-bytes")
def stray_bytes(facts: WheelFacts) -> Faults:
    """Bytes lie between the zip's records or after its end. uv and PyPI refuse such a file."""
    if places := facts.wheel.oddities.get(Oddity.STRAY_BYTES):
        yield f"There are {phrases.some(places)}, which uv and PyPI refuse. Build the wheel again."


@rules.error("zip-headers-disagree")
def headers_disagree(facts: WheelFacts) -> Faults:
    """A member's own header and the directory state different sizes or CRCs, so two installers can
    unpack different content. This comes from editing a zip in place.
    """
    if names := facts.wheel.oddities.get(Oddity.HEADERS_DISAGREE):
        yield (
            f"The zip states two different sizes or CRCs for {phrases.some(names)}, so installers "
            "disagree on the content. Build the wheel again."
        )


@rules.error("zip-duplicate-member")
def duplicate_members(facts: WheelFacts) -> Faults:
    """One path is in the zip twice, and installers differ on which copy wins."""
    counts = Counter(member.name for member in facts.wheel.members)
    if repeated := [name for name, count in counts.items() if count > 1]:
        yield f"In the zip more than once: {phrases.some(repeated)}. Package each file once."


@rules.error("zip-unsafe-path")
def unsafe_paths(facts: WheelFacts) -> Faults:
    """A path is absolute, or holds `..` or a backslash."""
    if unsafe := [member.name for member in facts.wheel.members if is_unsafe(member.name)]:
        yield (
            f"These paths are absolute, or hold .. or a backslash: {phrases.some(unsafe)}. "
            "Package files under plain relative paths."
        )


@rules.error("zip-path-collision")
def colliding_paths(facts: WheelFacts) -> Faults:
    """Two paths differ only in letter case or Unicode form, so one overwrites the other on macOS
    and Windows; in a wheel for Linux alone that is a warning. Or one path is both a file and a
    folder. Two members that install as one file, such as `a.py` and `.data/purelib/a.py`, get a
    warning.
    """
    spellings = defaultdict(list)
    for name in facts.wheel.files:
        spellings[unicodedata.normalize("NFC", name).casefold()].append(name)
    if twins := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        yield Fault(
            f"One file overwrites the other on a disk that ignores case, as on macOS and Windows: "
            f"{phrases.some(twins)}. Rename one of each.",
            is_mild=all(platform.format is Format.ELF for platform in facts.platforms),
        )
    landings = Counter(map(posixpath.normpath, facts.wheel.installed_paths))
    if shared := [path for path, count in landings.items() if count > 1]:
        message = f"Two members install as one file: {phrases.some(shared)}. Package each once."
        yield Fault(message, is_mild=True)
    # With "/" as the lowest character, a folder's first file sorts right after its own name.
    ordered = sorted(name.replace("/", "\0") for name in facts.wheel.files)
    if both := [a.replace("\0", "/") for a, b in pairwise(ordered) if b.startswith(f"{a}\0")]:
        yield f"Both a file and a folder: {phrases.some(both)}. Rename one of each."


@rules.pypi_refusal("pypi-zip-data-descriptor")
def data_descriptors(facts: WheelFacts) -> Faults:
    """Members have data descriptors, which a zip gets when it is written to a pipe."""
    if names := facts.wheel.oddities.get(Oddity.DATA_DESCRIPTOR):
        yield (
            f"PyPI refuses the data descriptors of {phrases.some(names, 3)}, which come from "
            f"writing a zip to a pipe. Write it to a file; {_REPACK}."
        )


@rules.pypi_refusal("pypi-zip-structure")
def refused_structure(facts: WheelFacts) -> Faults:
    """Members have comments, malformed extra fields, or names that are not UTF-8 or hold control
    characters; or the file is also a tar.
    """
    found = facts.wheel.oddities
    for what, places in (
        ("comments on members", found.get(Oddity.COMMENT)),
        ("malformed or repeated extra fields", found.get(Oddity.BAD_EXTRA_FIELD)),
        ("names that are not UTF-8", found.get(Oddity.NAME_NOT_UTF8)),
    ):
        if places:
            yield f"PyPI refuses {what}: {phrases.some(places)}. {_REPACK}."
    if names := [m.name for m in facts.wheel.members if has_control_character(m.name)]:
        yield f"PyPI refuses control characters in names: {phrases.some(map(repr, names))}. Rename."
    if facts.is_also_tar:
        yield "PyPI refuses a file that is both a zip and a tar. Build the wheel again."


@rules.pypi_refusal("pypi-compression-ratio")
def looks_like_a_bomb(facts: WheelFacts) -> Faults:
    """The wheel unpacks to over 64 MiB and over 50 times its size, so PyPI takes it for a zip
    bomb.
    """
    unpacked = facts.wheel.unpacked_size
    if unpacked > _BOMB_FROM_BYTES and unpacked > _BOMB_RATIO * facts.file.size:
        largest = max(facts.wheel.members, key=lambda member: member.size)
        yield (
            f"It unpacks to {phrases.size(unpacked)}, over {_BOMB_RATIO} times its size, so PyPI "
            f"takes it for a zip bomb. Leave out or generate {largest.name}, its largest member."
        )
