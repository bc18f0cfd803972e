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
        root = next(
            (place for place in (folder, *folder.parents) if (place / ".git").exists()), None
        )
        return cls(root) if root else None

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
        return (self._ask("tag", "--sort=creatordate") or "").splitlines()[::-1]

    def origin_url(self) -> str:
        return self._ask("remote", "get-url", "origin") or ""

    def tracks_files_in(self, folder: Path) -> bool:
        return bool(self._ask("ls-files", "--", f":(literal){folder.resolve()}"))
