"""Whether one wheel of a package serves several Pythons, as with abi3 or a Rust program."""

import re
from pathlib import Path

from packaging.version import Version

from wheel_release.project.package import Package
from wheel_release.system.user_files import dig, read_toml

_ANY_PYTHON = Version("3.0")
_LIMITED_API = re.compile(r"py[-_]limited[-_]api\W+cp3(\d+)")
_PYO3_ABI3 = re.compile(r"\babi3(?:-py3(\d+))?\b")


def oldest_python_served(package: Package) -> Version | None:
    """None where each Python needs a wheel of its own."""
    floor = _rust_floor(package) if package.language == "rust" else None
    return floor or _limited_api_floor(package)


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
    manifest = package.cargo_manifest
    if package.backend != "maturin" or not manifest.is_file():
        return None
    cargo = read_toml(manifest)
    bindings = package.tool("maturin", "bindings")
    is_plain_program = not bindings and "pyo3" not in str(cargo)
    if is_plain_program or bindings in ("bin", "cffi", "uniffi"):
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
    for folder in manifest.resolve().parents:
        path = folder / "Cargo.toml"
        table = read_toml(path) if path.is_file() else {}
        if "workspace" in table:
            return table["workspace"]
    return None


def _enabled_features(cargo: object, asked_for: object) -> list[str]:
    """A crate often declares an abi3 feature that its release leaves off."""
    enabled = ["default", *_names(asked_for)]
    for feature in enabled:  # grows as it goes
        enabled += [name for name in _names(dig(cargo, "features", feature)) if name not in enabled]
    return [feature for feature in enabled if "/" in feature]


def _names(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []
