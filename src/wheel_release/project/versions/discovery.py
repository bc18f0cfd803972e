"""Finds the files that state a project's version."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wheel_release.core.findings import Finding, StageError, warning
from wheel_release.project.git import Checkout
from wheel_release.project.versions import python_literals
from wheel_release.project.versions.readers import (
    Source,
    read_python,
    read_source,
    setup_cfg_version,
)
from wheel_release.system.user_files import dig, read_toml

_FROM_GIT = re.compile(
    r"(setuptools|flit|use)[-_]scm|hatch[-_]vcs|(dynamic|git)[-_]versioning|version(eer|ingit)"
    r"|\bpbr\b",
    re.IGNORECASE,
)


@dataclass
class Discovery:
    sources: list[Source] = field(default_factory=list)
    left_to_build: Path | None = None  # the file that says the build works the version out
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.sources or self.left_to_build or any(f.is_error for f in self.findings))

    def add(self, path: Path, variable: str | None = None) -> bool:
        """Whether the file states a version, even a wrong one. A module comes with `variable`."""
        try:
            source = read_python(path, variable) if variable else read_source(path)
        except StageError as failure:
            # A module may be for a newer Python than ours, or hold a placeholder for the build.
            skipped = warning("version-source-skipped", f"It is not compared. {failure}", path)
            news = [skipped] if variable else failure.findings
            self.findings += [item for item in news if item not in self.findings]
            return not variable
        if source and not any(source.path.samefile(known.path) for known in self.sources):
            self.sources.append(source)
        return source is not None


def discover(package_dir: Path) -> Discovery:
    found = Discovery()
    pyproject, setup_cfg, setup_py = (
        package_dir / name for name in ("pyproject.toml", "setup.cfg", "setup.py")
    )
    table = read_toml(pyproject) if pyproject.is_file() else {}
    stated = [found.add(path) for path in (pyproject, setup_cfg, setup_py) if path.is_file()]
    for path, variable in _delegates(package_dir, table):
        stated.append(path.is_file() and found.add(path, variable))
    if version_txt := _nearest_version_txt(package_dir):
        found.add(version_txt)
    uses_git = _uses_git(table, setup_py)
    if not any(stated):
        is_dynamic = "version" in str(dig(table, "project", "dynamic"))
        if is_dynamic or dig(table, "tool", "poetry-dynamic-versioning", "enable"):
            found.left_to_build = pyproject
        elif setup_cfg.is_file() and setup_cfg_version(setup_cfg):
            found.left_to_build = setup_cfg
        elif setup_py.is_file() and (python_literals.passes_version(setup_py) or uses_git):
            found.left_to_build = setup_py
    if not uses_git:
        # With such a tool, `__version__` is a placeholder, or left from an earlier build.
        for module in _package_modules(package_dir, table):
            found.add(module, "__version__")
        if found.is_empty and (cargo := package_dir / "Cargo.toml").is_file():
            found.add(cargo)
    return found


def _uses_git(table: dict[str, Any], setup_py: Path) -> bool:
    settings = (
        dig(table, "build-system", "requires"),
        dig(table, "tool", "scikit-build", "metadata", "version"),
        setup_py.is_file() and setup_py.read_bytes().decode(errors="replace"),
    )
    return bool(
        any(_FROM_GIT.search(str(setting)) for setting in settings)
        or dig(table, "tool", "pdm", "version", "source") == "scm"
        or dig(table, "tool", "poetry-dynamic-versioning", "enable")
    )


def _delegates(package_dir: Path, table: dict[str, Any]) -> Iterator[tuple[Path, str | None]]:
    """The files that the build configuration takes the version from, each with its variable."""
    files = dig(table, "tool", "setuptools", "dynamic", "version", "file")
    attribute = dig(table, "tool", "setuptools", "dynamic", "version", "attr")
    if (package_dir / "setup.cfg").is_file():
        kind, _, target = setup_cfg_version(package_dir / "setup.cfg").partition(":")
        files = target.strip() if kind == "file" else files
        attribute = target.strip() if kind == "attr" else attribute
    for file in files if isinstance(files, list) else [files]:
        if isinstance(file, str):
            yield Path(os.path.normpath(package_dir / file)), None
    if isinstance(attribute, str):
        module, _, variable = attribute.rpartition(".")
        yield from ((path, variable) for path in _module_files(package_dir, table, module))
    for tool in ("hatch", "pdm"):
        settings = dig(table, "tool", tool, "version")
        path = dig(settings, "path")
        if isinstance(path, str) and path.endswith(".py") and not dig(settings, "pattern"):
            yield package_dir / path, "__version__"
    if dig(table, "project", "version"):
        return
    backend = str(dig(table, "build-system", "build-backend"))
    if backend.startswith("flit"):
        module = dig(table, "tool", "flit", "module", "name") or _import_name(table)
        yield from (
            (path, "__version__") for path in _module_files(package_dir, table, str(module))
        )
    if backend == "maturin":
        manifest = dig(table, "tool", "maturin", "manifest-path") or "Cargo.toml"
        yield Path(os.path.normpath(package_dir / str(manifest))), None


def _import_name(table: dict[str, Any]) -> str:
    return str(dig(table, "project", "name") or "").replace("-", "_").lower()


def _module_files(package_dir: Path, table: dict[str, Any], module: str) -> Iterator[Path]:
    configured = (
        dig(table, "tool", "setuptools", "package-dir", ""),
        dig(table, "tool", "maturin", "python-source"),
    )
    relative = module.replace(".", "/")
    for root in dict.fromkeys([*(r for r in configured if isinstance(r, str)), "src", "."]):
        for path in (f"{root}/{relative}/__init__.py", f"{root}/{relative}.py"):
            if module and (package_dir / path).is_file():
                yield package_dir / path


def _package_modules(package_dir: Path, table: dict[str, Any]) -> Iterator[Path]:
    """Where the project's own package usually keeps `__version__`."""
    packages = [_import_name(table)]
    if not packages[0]:
        inits = [*package_dir.glob("*/__init__.py"), *package_dir.glob("src/*/__init__.py")]
        packages = [init.parent.name for init in inits if not init.parent.name.startswith("test")]
    if len(packages) == 1:
        for suffix in ("", ".__about__", ".__version__", "._version", ".version"):
            yield from _module_files(package_dir, table, packages[0] + suffix)


def _nearest_version_txt(package_dir: Path) -> Path | None:
    """Up to the git root. Without one, as in an unpacked archive, up to the current folder."""
    checkout = Checkout.around(package_dir)
    top, start = checkout.root if checkout else Path.cwd().resolve(), package_dir.resolve()
    for folder in (start, *(parent for parent in start.parents if parent.is_relative_to(top))):
        for entry in sorted(folder.iterdir(), reverse=True):
            if entry.name.lower() == "version.txt" and entry.is_file():
                inside = entry.is_relative_to(Path.cwd().resolve()) or not package_dir.is_absolute()
                return Path(os.path.relpath(entry)) if inside else entry
    return None
