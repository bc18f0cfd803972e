"""What the stages ask of git."""

import shutil
from pathlib import Path

from wheel_release.system import process


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        folder = folder.resolve()
        for place in (folder, *folder.parents):
            if (place / ".git").exists():
                return cls(place)
        return None

    def _ask(self, *arguments: str) -> str | None:
        if not shutil.which("git"):
            return None
        # In a container the checkout often belongs to another user, which git refuses by default.
        command = ["git", "-c", f"safe.directory={self.root.as_posix()}", *arguments]
        finished = process.run(command, cwd=self.root, with_stderr=False)
        return finished.output.strip() if finished.ok else None

    def commit_of(self, revision: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    def commit_time(self) -> int | None:
        seconds = self._ask("log", "-1", "--format=%ct", "--no-show-signature")
        return int(seconds) if seconds else None

    def tags(self) -> list[str]:
        """Newest first."""
        # The last key sorts first. The other settles tags that were made in one second.
        order = ("--sort=version:refname", "--sort=creatordate")
        return (self._ask("tag", "--no-column", *order) or "").splitlines()[::-1]

    def is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    def origin_url(self) -> str:
        return self._ask("remote", "get-url", "origin") or ""

    def tracks_files_in(self, folder: Path) -> bool:
        return bool(self._ask("ls-files", "--", f":(literal){folder.resolve()}"))

    def tracked_files(self) -> set[Path] | None:
        """Those of submodules too. None where git cannot say."""
        names = self._ask("ls-files", "-z", "--recurse-submodules")
        if names is None:
            return None
        return {self.root / name for name in names.split("\0") if name}

    def changed_files(self, *, untracked: bool) -> list[str]:
        """What makes the tree dirty, by paths from its root."""
        mode = "--untracked-files=normal" if untracked else "--untracked-files=no"
        # The branch comes first, so that a row's leading space is not stripped.
        status = ["status", "--porcelain", "-z", "--branch", "--no-renames", mode]
        rows = (self._ask("--no-optional-locks", *status) or "").split("\0")
        return [row[3:] for row in rows[1:] if row]
