"""The Pythons that a package needs wheels for."""

import re
from collections.abc import Sequence
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from wheel_release.core.findings import UsageError
from wheel_release.project.package import Package
from wheel_release.system.user_files import dig, read_toml

KNOWN_PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")

_ANY_PYTHON = Version("3.0")
_LIMITED_API = re.compile(r"py[-_]limited[-_]api\W+cp3(\d+)")
_PYO3_ABI3 = re.compile(r"\babi3(?:-py3(\d+))?\b")


def allowed_pythons(package: Package) -> tuple[str, ...]:
    stated = package.requires_python
    remedy = "Name each Python to build for with --python."
    try:
        wanted = SpecifierSet(stated)
    except InvalidSpecifier:
        message = f"Requires-Python is {stated!r}, which is not like '>=3.10'. Correct it. {remedy}"
        raise UsageError("pythons-unknown", message, package.folder) from None
    # >=3.10.4 allows 3.10, since runners have its latest patch release.
    allowed = tuple(
        python
        for python in KNOWN_PYTHONS
        if any(f"{python}.{patch}" in wanted for patch in range(100))
    )
    if not allowed:
        message = f"Requires-Python is {stated!r}, which allows none of {', '.join(KNOWN_PYTHONS)}."
        raise UsageError("pythons-unknown", f"{message} {remedy}", package.folder)
    return allowed


def shared_wheel_python(package: Package, pythons: Sequence[str]) -> str | None:
    """The first Python whose wheel serves all later ones, as with abi3 or a Rust program."""
    floor = _rust_floor(package) if package.kind == "rust" else None
    floor = floor or _limited_api_floor(package)
    return next((python for python in pythons if floor and Version(python) >= floor), None)


def _limited_api_floor(package: Package) -> Version | None:
    api = str(package.tool("scikit-build", "wheel", "py-api"))
    if "py3" in api or package.tool("meson-python", "limited-api") is True:
        return _ANY_PYTHON
    # An extension's own py_limited_api=True does not change the wheel's tag.
    settings = (
        f"py_limited_api {api}",
        f"py_limited_api {package.setup_cfg('bdist_wheel', 'py_limited_api')}",
        f"py_limited_api {package.setup_cfg('bdist_wheel', 'py-limited-api')}",
        str(package.tool("distutils", "bdist_wheel")),
        package.setup_code,
    )
    found = _LIMITED_API.search("\n".join(settings))
    return Version(f"3.{found[1]}") if found else None


def _rust_floor(package: Package) -> Version | None:
    manifest = package.folder / str(package.tool("maturin", "manifest-path") or "Cargo.toml")
    if package.backend != "maturin" or not manifest.is_file():
        return None
    cargo = read_toml(manifest)
    bindings = package.tool("maturin", "bindings")
    if bindings in ("bin", "cffi", "uniffi") or not (bindings or "pyo3" in str(cargo)):
        return _ANY_PYTHON
    features = _enabled_features(cargo, package.tool("maturin", "features"))
    for crate in ("pyo3", "pyo3-ffi"):
        features += _names(dig(cargo, "dependencies", crate, "features"))
        if dig(cargo, "dependencies", crate, "workspace"):
            features += _names(dig(_workspace_of(manifest), "dependencies", crate, "features"))
    minors = _PYO3_ABI3.findall(" ".join(features))
    if not minors:
        return None
    return min((Version(f"3.{minor}") for minor in minors if minor), default=_ANY_PYTHON)


def _workspace_of(manifest: Path) -> object:
    above = (folder / "Cargo.toml" for folder in manifest.resolve().parents)
    tables = (read_toml(path) for path in above if path.is_file())
    return next((table["workspace"] for table in tables if "workspace" in table), None)


def _enabled_features(cargo: object, asked_for: object) -> list[str]:
    """A crate often declares an abi3 feature that its release leaves off."""
    enabled = ["default", *_names(asked_for)]
    for feature in enabled:  # grows as it goes
        enabled += [name for name in _names(dig(cargo, "features", feature)) if name not in enabled]
    return [feature for feature in enabled if "/" in feature]


def _names(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []
