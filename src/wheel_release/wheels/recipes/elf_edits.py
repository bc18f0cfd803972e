"""Edits one ELF file on disk with patchelf, and reads it back with our own reader to confirm."""

from dataclasses import dataclass
from pathlib import Path

from wheel_release.core.findings import ReleaseError
from wheel_release.system import process
from wheel_release.wheels.binaries import Binary, read_binary
from wheel_release.wheels.member_reader import MemberReader
from wheel_release.wheels.recipes.model import Replacement, Rpath


@dataclass(frozen=True)
class _ElfEdit:
    wheel: Path
    member_name: str

    def _failure(self, cause: str) -> ReleaseError:
        message = f"patchelf could not edit {self.member_name}: {cause}. Narrow the recipe's glob."
        return ReleaseError("elf-edit-failed", message, self.wheel)

    def _patchelf(self, path: Path, *arguments: str) -> None:
        command = ["patchelf", *arguments, str(path.absolute())]
        finished = process.run(command, env={"PATH": process.path_with_own_programs()})
        if not finished.ok:
            raise self._failure(finished.tail(3) or f"it exited with {finished.exit_code}")

    def _read(self, path: Path) -> Binary:
        with path.open("rb") as file:
            if binary := read_binary("", MemberReader.of_stored(file)):
                return binary
        raise self._failure("the result is no longer a valid ELF file")


@dataclass(frozen=True)
class RpathEdit(_ElfEdit):
    entry: Rpath

    def __call__(self, path: Path) -> None:
        before = self._read(path)
        kept = before.rpath if self.entry.keeps_existing else ()
        wanted = (*kept, *(part for part in dict.fromkeys(self.entry.entries) if part not in kept))
        force = self.entry.force
        if force is None:
            force = self.entry.keeps_existing and before.rpath_is_forced
        if before.rpath and (force != before.rpath_is_forced or not wanted):
            self._patchelf(path, "--remove-rpath")  # a DT_RUNPATH left behind would win
        if wanted:
            self._patchelf(path, *["--force-rpath"] * force, "--set-rpath", ":".join(wanted))
        after = self._read(path)
        if after.rpath != wanted or (wanted and after.rpath_is_forced != force):
            raise self._failure(f"its rpath reads back as {':'.join(after.rpath)!r}")


@dataclass(frozen=True)
class NeededEdit(_ElfEdit):
    entry: Replacement

    def renamed(self, needed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.entry.new if name == self.entry.old else name for name in needed)

    def __call__(self, path: Path) -> None:
        wanted = self.renamed(self._read(path).needed)
        self._patchelf(path, "--replace-needed", self.entry.old, self.entry.new)
        if (needed := self._read(path).needed) != wanted:
            raise self._failure(f"its needed libraries read back as {', '.join(needed)}")
