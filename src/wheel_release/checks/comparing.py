"""`--compare-to`: finds the last release in a folder or an index, and holds this one against it."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from wheel_release.checks.facts import FileFacts, SetFacts
from wheel_release.checks.reading import describe_wheel
from wheel_release.checks.rules import apply_rules, last_release
from wheel_release.core import activity
from wheel_release.core.findings import Finding, ReleaseError, UsageError
from wheel_release.system.files import DISTRIBUTION_SUFFIXES
from wheel_release.wheels.compatibility.platform import Platform
from wheel_release.wheels.names import DistName
from wheel_release.wheels.wheel import Wheel


@dataclass(frozen=True)
class _Published:
    name: DistName
    fetch: Callable[[], Path]


def compare_with_last_release(release: SetFacts, place: str) -> list[Finding]:
    is_remote = place.lower().startswith(("http://", "https://"))
    ours = {file.path.resolve() for file in release.files}
    findings: list[Finding] = []
    with tempfile.TemporaryDirectory(prefix="wheel-release-") as scratch:
        for (project, _), files in release.variants.items():
            listed = _in_index(place, project, Path(scratch)) if is_remote else _in_folder(place)
            published = [
                item
                for item in _with_valid_names(listed)
                if item.name.project == project
                and (is_remote or item.fetch().resolve() not in ours)
            ]
            # A wheel may weigh gigabytes, so only one is downloaded.
            comparison = _compare(files, published, most_pairs=1 if is_remote else len(files))
            findings += apply_rules(comparison, release.settings)
    return findings


def _compare(
    files: list[FileFacts], published: list[_Published], most_pairs: int
) -> last_release.Comparison:
    version = files[0].name.version
    published = [p for p in published if p.name.version.local == version.local] or published
    versions = {item.name.version for item in published}
    older = {other for other in versions if other < version}
    final = {other for other in older if not other.is_prerelease}
    baseline = max(final or older or versions, default=None)
    earlier = [item for item in published if item.name.version == baseline]
    wheels = [item for item in earlier if item.name.wheel]
    successors = [file for file in files if file.name.wheel and file.raw_metadata is not None]
    matches = [
        (max(wheels, key=lambda old: _likeness(old.name, new.name)), new)
        for new in (successors if wheels else [])
    ]
    matches.sort(key=lambda match: (_likeness(match[0].name, match[1].name), -match[1].size))
    pairs = [(read, new) for old, new in matches[::-1][:most_pairs] if (read := _read(old, new))]
    if baseline:
        activity.say(f"Comparing {files[0].name.project} {version} with {baseline}")
    names = [item.name for item in earlier]
    return last_release.Comparison(files, max(versions, default=None), names, pairs)


def _likeness(old: DistName, new: DistName) -> tuple[bool, ...]:
    if not (old.wheel and new.wheel):
        return ()
    before, now = (Platform.parse(wheel.platforms[0]) for wheel in (old.wheel, new.wheel))
    return (
        before.family is now.family,
        before.machine == now.machine,
        old.wheel.platform == new.wheel.platform,
        old.wheel.abi == new.wheel.abi,
    )


def _read(published: _Published, successor: FileFacts) -> FileFacts | None:
    """A broken wheel in the last release must not stop the release that mends it."""
    path = published.fetch()
    file = FileFacts(path, published.name, path.stat().st_size, successor.settings)
    try:
        wheel = Wheel(path)
        return describe_wheel(file, wheel, wheel.metadata)
    except ReleaseError as unreadable:
        activity.say(f"Not comparing contents with {path.name}: {unreadable}")
        return None


def _with_valid_names(listed: Iterator[tuple[str, Callable[[], Path]]]) -> Iterator[_Published]:
    for file_name, fetch in listed:
        try:
            if file_name.endswith(DISTRIBUTION_SUFFIXES) and Path(file_name).name == file_name:
                yield _Published(DistName.of(Path(file_name)), fetch)
        except ReleaseError:
            continue  # an old index holds names from before today's rules


def _in_folder(place: str) -> Iterator[tuple[str, Callable[[], Path]]]:
    from urllib.request import url2pathname

    folder = Path(url2pathname(urlsplit(place).path) if place.startswith("file:") else place)
    if not folder.is_dir():
        message = "--compare-to must be a folder, or the http(s) address of a simple index."
        raise UsageError("file-not-found", message, place)
    for path in sorted(folder.rglob("*")):
        yield path.name, partial(Path, path)


def _in_index(url: str, project: str, scratch: Path) -> Iterator[tuple[str, Callable[[], Path]]]:
    from wheel_release.remotes.simple_index import SimpleIndex
    from wheel_release.remotes.simple_page import Entry

    index = SimpleIndex(url)

    def download(entry: Entry) -> Path:
        index.download(entry, scratch / entry.name)
        return scratch / entry.name

    for entry in index.files(project):
        if not entry.yanked:
            yield entry.name, partial(download, entry)
