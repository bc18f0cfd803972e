"""What a destination lacks, in the order that keeps it installable after every upload."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from wheel_release.core.findings import Finding, error, stop_on_errors
from wheel_release.wheels.distribution import Distribution

NEVER_REPLACED = (
    "A published file is never replaced. Release a new version, or publish the files of the "
    "first build."
)


@dataclass(frozen=True)
class UploadPlan:
    where: str  # the destination, as a message names it
    missing: list[Distribution]
    present: list[Distribution]


def make_plan(
    files: Sequence[Distribution],
    published_hash: Callable[[Distribution], str | None],
    where: str,
    conflict_remedy: str = NEVER_REPLACED,
) -> UploadPlan:
    """`published_hash` gives the hex SHA-256 that `where` has under a file's name, if any."""
    plan = UploadPlan(where, [], [])
    conflicts = []
    for file in _upload_order(one_of_each_name(files)):
        published = published_hash(file)
        if published is None:
            plan.missing.append(file)
        elif published.lower() == file.sha256:
            plan.present.append(file)
        else:
            conflicts.append(conflict(file, published, where, conflict_remedy))
    stop_on_errors(conflicts)
    return plan


def conflict(
    file: Distribution, published: str, where: str, remedy: str = NEVER_REPLACED
) -> Finding:
    return error(
        "published-conflict",
        f"{where} already has other bytes under this name: SHA-256 {published} there, "
        f"{file.sha256} here. {remedy}",
        file.path,
    )


def one_of_each_name(files: Iterable[Distribution]) -> list[Distribution]:
    """A destination is flat, so files from two folders can claim one name."""
    by_name: dict[str, Distribution] = {}
    clashes = []
    for file in files:
        first = by_name.setdefault(file.name.file_name, file)
        if first is not file and first.sha256 != file.sha256:
            message = f"{first.path} has the same name and other bytes. Name only one of them."
            clashes.append(error("upload-name-clash", message, file.path))
    stop_on_errors(clashes)
    return list(by_name.values())


def _upload_order(files: Sequence[Distribution]) -> list[Distribution]:
    """Wheels go first: an installer that sees only the sdist would try to build it."""
    rank = {project: number for number, project in enumerate(_dependencies_first(files))}
    return sorted(files, key=lambda f: (rank[f.name.project], not f.name.wheel, f.name.file_name))


def _dependencies_first(files: Sequence[Distribution]) -> Iterator[str]:
    needs: dict[str, set[str]] = {file.name.project: set() for file in files}
    if len(needs) > 1:
        for file in files:
            needs[file.name.project] |= {canonicalize_name(r.name) for r in file.requirements}
    waiting = set(needs)
    for start in sorted(needs):
        path = [start] if start in waiting else []
        while path:
            # A project that is already on the path closes a cycle, which no order can honour.
            waiting.discard(path[-1])
            if unmet := needs[path[-1]] & waiting:
                path.append(min(unmet))
            else:
                yield path.pop()
