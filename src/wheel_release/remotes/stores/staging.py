"""A staging area: jobs each put files there with their hashes, and a later job takes them all."""

from collections.abc import Sequence
from pathlib import Path

from wheel_release.core import activity, phrases
from wheel_release.core.activity import Advance
from wheel_release.core.findings import Finding, ReleaseError, StageError, error, stop_on_errors
from wheel_release.remotes.place import ListedFile
from wheel_release.remotes.plan import UploadPlan, one_of_each_name
from wheel_release.remotes.stores.folder import HASH_SUFFIX
from wheel_release.remotes.stores.store import PARALLEL_REQUESTS, Store
from wheel_release.system.files import DISTRIBUTION_SUFFIXES, atomic_path, sha256_of
from wheel_release.system.parallel import map_threads
from wheel_release.wheels.distribution import Distribution
from wheel_release.wheels.names import DistName


class StagingArea:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._damaged: set[Distribution] = set()

    def plan(self, files: Sequence[Distribution], *, replace: bool) -> UploadPlan:
        files = one_of_each_name(files)
        taken = {stored.location for stored in self._store.contents().files}
        again = [file for file in files if file.name.file_name in taken]
        hashes = dict(zip(again, map_threads(self._hashes, again, PARALLEL_REQUESTS), strict=True))
        plan, conflicts = UploadPlan(self._store.label, [], []), []
        for file in files:
            actual, recorded = hashes.get(file, (None, None))
            if actual and actual == file.sha256 and recorded in (None, actual):
                plan.present.append(file)
                continue
            plan.missing.append(file)
            if actual and file.sha256 in (actual, recorded):
                activity.say(f"The staged {file.name.file_name} does not match its hash")
                self._damaged.add(file)
            elif actual and replace:
                activity.say(f"To be replaced: {file.name.file_name}, now SHA-256 {actual}")
            elif actual:
                conflicts.append(self._conflict(file, actual))
        stop_on_errors(conflicts)
        return plan

    def put(self, file: Distribution, advance: Advance, *, replace: bool) -> bool:
        """False when another job has staged the same bytes since the plan was made."""
        name = file.name.file_name
        if self._store.put(name, file, advance, replace=replace or file in self._damaged):
            return True
        if (actual := self._store.sha256(name)) != file.sha256:
            raise StageError([self._conflict(file, actual or "unknown")])
        return False

    def distributions(self) -> dict[str, list[ListedFile]]:
        """By file name. `aws s3 sync` and artifacts keep sub-folders, so a name can repeat."""
        found: dict[str, list[ListedFile]] = {}
        others = []
        for stored in self._store.contents(recursive=True).files:
            if stored.location.endswith(DISTRIBUTION_SUFFIXES):
                self._require_safe_name(stored)
                found.setdefault(stored.name, []).append(stored)
            elif not stored.location.endswith(HASH_SUFFIX):
                others.append(stored.location)
        if others:
            activity.say(f"Left out, as neither wheel nor sdist: {phrases.some(others)}")
        return found

    def fetch(self, stored: ListedFile, target: Path, advance: Advance) -> bool:
        """Whether there was a hash to check. A file that is already at `target` is kept."""
        existing = sha256_of(target) if target.exists() else None
        if existing and existing == self._store.recorded_sha256(stored.location):
            advance(stored.size or 0)
            return True
        place = f"{self._store.label}/{stored.location}"
        with atomic_path(target) as partial:
            recorded = self._store.get(stored, partial, advance)
            actual = sha256_of(partial)
            if recorded is not None and recorded.lower() != actual:
                raise ReleaseError(
                    "staged-file-damaged",
                    f"It was staged with SHA-256 {recorded}, and now has {actual}. "
                    "Run the job that staged it again, with --replace if it builds anew.",
                    place,
                )
            if existing not in (None, actual):
                raise ReleaseError(
                    "collect-conflict",
                    f"{target} already holds other bytes: SHA-256 {existing} there, {actual} "
                    "staged. Collect into an empty folder, and stage each name only once.",
                    place,
                )
        return recorded is not None

    def _require_safe_name(self, stored: ListedFile) -> None:
        """A valid name has no separator of any system, so it cannot leave the output folder."""
        try:
            if DistName.of(Path(stored.name)).file_name == stored.name:
                return
        except ReleaseError:
            pass
        message = "This is not a valid name for a wheel or an sdist. Rename or delete it."
        raise ReleaseError("staged-name-invalid", message, f"{self._store.label}/{stored.location}")

    def _hashes(self, file: Distribution) -> tuple[str | None, str | None]:
        name = file.name.file_name
        return self._store.sha256(name), self._store.recorded_sha256(name)

    def _conflict(self, file: Distribution, staged: str) -> Finding:
        return error(
            "staged-conflict",
            f"{self._store.label} already has other bytes under this name: SHA-256 {staged} there, "
            f"{file.sha256} here. If two jobs build this file, keep one. If this job is being "
            "run again, pass --replace.",
            file.path,
        )
