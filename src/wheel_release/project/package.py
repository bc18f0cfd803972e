"""What a package's build files say about it."""

import re
from typing import Literal

from wheel_release.project.build_settings import BuildSettings

Language = Literal["pure", "c", "rust"]

_RUST_TOOLS = re.compile(r"maturin|setuptools[-_]rust", re.IGNORECASE)
_COMPILING_TOOLS = re.compile(
    r"cffi|cmake|cython|meson|mypyc|nanobind|pybind11|scikit[-_]build|sipbuild", re.IGNORECASE
)
_COMPILING_SETUP = re.compile(r"ext_modules|cffi_modules|\bskbuild\b")


class Package(BuildSettings):
    @property
    def is_buildable(self) -> bool:
        """A pyproject.toml may hold nothing but the settings of tools, or a workspace's members."""
        if self.tool("uv", "package") is False or self.tool("poetry", "package-mode") is False:
            return False
        if "build-system" in self.pyproject or self.setup_py_path.is_file():
            return True
        if "project" in self.pyproject:
            return not self.tool("uv", "workspace")
        return self.exist and bool(self.setup_cfg("metadata", "name"))

    @property
    def name(self) -> str:
        """Empty where only the build knows it."""
        return str(
            self.project("name")
            or self.tool("poetry", "name")
            or self.setuptools_setting("metadata", "name")
        )

    @property
    def requires_python(self) -> str:
        return str(
            self.project("requires-python")
            or self._poetry_python()
            or self.setuptools_setting("options", "python_requires")
        )

    @property
    def language(self) -> Language:
        """What the build compiles."""
        tools = self._build_tools()
        if _RUST_TOOLS.search(tools) or "setuptools_rust" in self.setup_code:
            return "rust"
        if _COMPILING_TOOLS.search(tools) or _COMPILING_SETUP.search(self.setup_code):
            return "c"
        if self.tool("setuptools", "ext-modules") or self.tool("poetry", "build"):
            return "c"
        return "pure"

    def _build_tools(self) -> str:
        hatch_hooks = (
            self.tool("hatch", "build", "hooks"),
            self.tool("hatch", "build", "targets", "wheel", "hooks"),
        )
        return " ".join([self.backend, *self.build_requirements, str(hatch_hooks)])

    def _poetry_python(self) -> str:
        """Poetry's ^3.9 ends at Python 4, and its ~3.9 at 3.10."""
        stated = str(self.tool("poetry", "dependencies", "python") or "").strip("*")
        return re.sub(r"~(\d+\.\d+)$", r"==\1.*", stated.replace("^", ">="))
