"""Keeps what earlier builds left in a source tree out of this one, and deletes none of it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from wheel_release.project.git import Checkout
from wheel_release.system.files import DISTRIBUTION_SUFFIXES

_ASIDE = ".wheel-release-aside"
_BUILD_FOLDERS = ("build/lib", "build/lib.*", "build/bdist.*", "build/temp.*", "build/scripts-*")
# setuptools adds every file that an old SOURCES.txt names.
_EGG_INFO = ("*.egg-info", "*/*.egg-info")
_OUR_INDEX = b'<meta name="generator" content="wheel-release">'


class Leftovers:
    def __init__(
        self, package_dir: Path, output_dirs: Sequence[Path], index_dirs: Sequence[Path]
    ) -> None:
        self._root = package_dir.resolve()
        self._checkout = Checkout.around(package_dir)
        self._output_dirs = [self._root / "dist", *(folder.resolve() for folder in output_dirs)]
        self._generated = [folder.resolve() for folder in index_dirs]
        build = self._root / "build"
        if not self._is_tracked(build) and not any(build.glob("*.py")):
            self._generated.append(build)
        self._generated += [  # the indexes of earlier rehearsals
            page.parent
            for page in self._root.glob("*/simple/index.html")
            if _OUR_INDEX in page.read_bytes() and not self._is_tracked(page.parent)
        ]

    def includes(self, relative: PurePosixPath) -> bool:
        """Whether a member of what was built is stale output that the back end swept up."""
        path = self._root / relative
        if not path.exists():
            return relative.parts[0] == _ASIDE
        is_built = path.name.endswith(DISTRIBUTION_SUFFIXES) and path.parent in self._output_dirs
        return is_built or any(path.is_relative_to(folder) for folder in self._generated)

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Hide setuptools' work folders, and afterwards leave the tree as it was found."""
        self._restore()  # after a run that was killed
        had_build = (self._root / "build").exists()
        # CMake and make use build/lib too, for libraries that the build links or packs.
        library = self._root / "build" / "lib"
        kept = library if library.is_dir() and not any(library.rglob("*.py")) else None
        try:
            for folder in self._work_folders(but=kept):
                hidden = self._root / _ASIDE / quote(folder.relative_to(self._root).as_posix(), "")
                hidden.parent.mkdir(exist_ok=True)
                folder.rename(hidden)
        except BaseException:
            self._restore()
            raise
        try:
            yield
        finally:
            for folder in self._work_folders(but=kept):  # all of these are this build's own
                shutil.rmtree(folder, ignore_errors=True)
            self._restore()
            if not had_build:
                with suppress(OSError):
                    (self._root / "build").rmdir()

    def _restore(self) -> None:
        if not (aside := self._root / _ASIDE).is_dir():
            return
        for hidden in list(aside.iterdir()):
            original = self._root / unquote(hidden.name)
            if original.exists():  # made by the build that was killed
                shutil.rmtree(original)
            original.parent.mkdir(parents=True, exist_ok=True)
            hidden.rename(original)
        aside.rmdir()

    def _work_folders(self, *, but: Path | None) -> list[Path]:
        # In an unpacked sdist, SOURCES.txt stands in for git.
        is_sdist = (self._root / "PKG-INFO").exists()
        patterns = _BUILD_FOLDERS if is_sdist else (*_BUILD_FOLDERS, *_EGG_INFO)
        found = (path for pattern in patterns for path in self._root.glob(pattern) if path != but)
        return [
            p for p in found if p.is_dir() and p.parent.name != _ASIDE and not self._is_tracked(p)
        ]

    def _is_tracked(self, folder: Path) -> bool:
        return bool(self._checkout and folder.exists() and self._checkout.tracks_files_in(folder))
