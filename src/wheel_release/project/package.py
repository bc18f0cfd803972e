"""What a package's build files say about it. None of them is run."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from wheel_release.project.versions import python_literals
from wheel_release.project.versions.readers import setup_cfg_value
from wheel_release.system.user_files import dig, read_toml, require_small_file

Kind = Literal["pure", "c", "rust"]

_RUST_SIGNS = re.compile(r"maturin|setuptools[-_]rust", re.IGNORECASE)
_COMPILING_TOOLS = re.compile(
    r"cffi|cmake|cython|meson|mypyc|nanobind|pybind11|scikit[-_]build|sipbuild", re.IGNORECASE
)
_COMPILING_SETUP = re.compile(r"ext_modules|cffi_modules|\bskbuild\b")


class Package:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._setup_py, self._setup_cfg = folder / "setup.py", folder / "setup.cfg"

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        path = self.folder / "pyproject.toml"
        return read_toml(path) if path.is_file() else {}

    @cached_property
    def setup_code(self) -> str:
        """setup.py without its comment lines."""
        if not self._setup_py.is_file():
            return ""
        require_small_file(self._setup_py)
        return re.sub(r"(?m)^[ \t]*#.*", "", self._setup_py.read_bytes().decode(errors="replace"))

    def tool(self, *keys: str) -> Any:
        return dig(self.pyproject, "tool", *keys)

    def setup_cfg(self, section: str, key: str) -> str:
        return setup_cfg_value(self._setup_cfg, section, key) if self._setup_cfg.is_file() else ""

    @property
    def is_buildable(self) -> bool:
        """A pyproject.toml may hold nothing but the settings of tools, or a workspace's members."""
        if self.tool("uv", "package") is False or self.tool("poetry", "package-mode") is False:
            return False
        if "build-system" in self.pyproject or self._setup_py.is_file():
            return True
        return "project" in self.pyproject and not self.tool("uv", "workspace")

    @property
    def backend(self) -> str:
        return str(dig(self.pyproject, "build-system", "build-backend") or "setuptools")

    @property
    def name(self) -> str:
        """Empty where only the build knows it."""
        return str(
            dig(self.pyproject, "project", "name")
            or self.tool("poetry", "name")
            or self._setuptools_setting("metadata", "name")
        )

    @property
    def requires_python(self) -> str:
        # Poetry's ^3.9 ends at Python 4, and its ~3.9 at 3.10.
        poetry = str(self.tool("poetry", "dependencies", "python") or "").strip("*")
        poetry = re.sub(r"~(\d+\.\d+)$", r"==\1.*", poetry.replace("^", ">="))
        return str(
            dig(self.pyproject, "project", "requires-python")
            or poetry
            or self._setuptools_setting("options", "python_requires")
        )

    @property
    def kind(self) -> Kind:
        tools = f"{self.backend} {dig(self.pyproject, 'build-system', 'requires')}"
        tools += f" {dig(self.tool('hatch', 'build'), 'hooks')}"
        tools += f" {dig(self.tool('hatch', 'build'), 'targets', 'wheel', 'hooks')}"
        if _RUST_SIGNS.search(tools) or "setuptools_rust" in self.setup_code:
            return "rust"
        compiles = (
            _COMPILING_TOOLS.search(tools)
            or _COMPILING_SETUP.search(self.setup_code)
            or self.tool("setuptools", "ext-modules")
            or self.tool("poetry", "build")
        )
        return "c" if compiles else "pure"

    def _setuptools_setting(self, section: str, key: str) -> str:
        argument = self._setup_py.is_file() and python_literals.setup_argument(self._setup_py, key)
        return argument or self.setup_cfg(section, key)
