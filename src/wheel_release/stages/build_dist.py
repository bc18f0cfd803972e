import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from wheel_release.building import reproducible
from wheel_release.building.backend import Backend, BackendSettings
from wheel_release.building.interpreter import Interpreter, find_interpreters
from wheel_release.building.leftovers import Leftovers
from wheel_release.building.repair import repair
from wheel_release.core import activity, phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import Finding, UsageError
from wheel_release.core.results import Result, Table
from wheel_release.stages.options import PackageDir, Pythons, parse_pip_argument
from wheel_release.system.files import atomic_path, sha256_of
from wheel_release.system.user_files import require_folder
from wheel_release.wheels.compatibility.platform import Family, Platform
from wheel_release.wheels.names import DistName

LIBRARIES = ("auditwheel", "build", "delocate", "delvewheel", "filelock", "patchelf", "zlib-ng")

_FROM_SDIST_HINT = (
    "It was built from the sdist. If it reads files that the sdist lacks, such as those above "
    "the package's folder, add them to the sdist, or build in the tree with --only wheel."
)


def _parse_target(text: str) -> str:
    platform = Platform.parse(text.strip().lower())
    if platform.format is None or platform.family is Family.LINUX or "." in text:
        raise ValueError(f"{text!r} is not a tag to aim for. Give one like manylinux_2_28_x86_64.")
    return platform.tag


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    """How to build. `release` takes these too."""

    output_dir: Annotated[
        Path, Option("Where to write. Nothing in it is deleted.", metavar="DIR")
    ] = Path("dist")
    only: Annotated[
        Literal["wheel", "sdist"] | None,
        Option("Build just one kind. A wheel is then built in the tree, not from the sdist."),
    ] = None
    python: Pythons = ()
    build_requires: Annotated[
        tuple[str, ...],
        Option("One more build requirement.", metavar="REQUIREMENT", parse=parse_pip_argument),
    ] = ()
    no_isolation: Annotated[bool, Option("Build with what the interpreter has installed.")] = False
    config_settings: Annotated[
        tuple[str, ...], Option("A setting for the build back end.", metavar="KEY=VALUE")
    ] = ()
    repair: Annotated[
        bool, Option("Bundle needed libraries with auditwheel, delocate or delvewheel.")
    ] = False
    repair_to: Annotated[
        str | None,
        Option(
            "The platform tag to aim for. Implies `repair`.", metavar="TAG", parse=_parse_target
        ),
    ] = None
    repair_exclude: Annotated[
        tuple[str, ...],
        Option(
            "A library not to bundle, such as `libcuda.so.1`. Implies `repair`.", metavar="NAME"
        ),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class Inputs:
    package_dir: PackageDir = Path()
    build: BuildOptions = BuildOptions()


@dataclass(frozen=True)
class Outputs:
    files: Annotated[tuple[Path, ...], Output("The files built, and no others.")] = ()
    name: Annotated[str, Output("The project's name, normalised.")] = ""
    version: Annotated[str, Output("The version that was built.")] = ""


def run(inputs: Inputs, *, own_folders: Sequence[Path] = ()) -> Result[Outputs]:
    """`own_folders` hold output of later stages, which no sdist should sweep up."""
    _require_usable_inputs(inputs)
    interpreters = find_interpreters(inputs.build.python)
    with reproducible.work_folder(inputs.package_dir) as work:
        job = _Job(
            inputs, work, Leftovers(inputs.package_dir, [inputs.build.output_dir], own_folders)
        )
        built = list(job.build_all(interpreters))
        # Nothing reaches the output folder until everything is built.
        with ExitStack() as pending:
            for path in built:
                shutil.copyfile(
                    path, pending.enter_context(atomic_path(inputs.build.output_dir / path.name))
                )
    files = tuple(inputs.build.output_dir / path.name for path in built)
    name = DistName.of(files[0])
    rows = [(path.name, phrases.size(path.stat().st_size), sha256_of(path)) for path in files]
    return Result(
        Outputs(files, name.project, str(name.version)),
        f"Built {phrases.count(len(files), 'file')} of {name.project} {name.version}",
        job.findings,
        [Table("Built", ("File", "Size", "SHA-256"), rows)],
    )


def _require_usable_inputs(inputs: Inputs) -> None:
    require_folder(inputs.package_dir)
    if not any((inputs.package_dir / name).is_file() for name in ("pyproject.toml", "setup.py")):
        message = "There is no pyproject.toml or setup.py here. Name the package's folder."
        raise UsageError("project-not-found", message, inputs.package_dir)
    if inputs.build.no_isolation and inputs.build.build_requires:
        message = "--no-isolation installs nothing. Install the --build-requires yourself first."
        raise UsageError("input-invalid", message)


def _config_settings(texts: Sequence[str]) -> dict[str, str | list[str]]:
    """A key that is given again gets a list, as with `python -m build`."""
    values: dict[str, list[str]] = {}
    for key, _, value in (text.partition("=") for text in texts):
        values.setdefault(key.strip(), []).append(value)
    return {key: items if items[1:] else items[0] for key, items in values.items()}


class _Job:
    def __init__(self, inputs: Inputs, work: Path, leftovers: Leftovers) -> None:
        self._inputs, self._work, self._leftovers = inputs, work, leftovers
        self._timestamp = reproducible.source_date(inputs.package_dir)
        self._settings = BackendSettings(
            isolated=not inputs.build.no_isolation,
            extra_requirements=inputs.build.build_requires,
            config_settings=_config_settings(inputs.build.config_settings),
            variables={"SOURCE_DATE_EPOCH": str(self._timestamp), "PYTHONHASHSEED": "0"},
        )
        self.findings: list[Finding] = []

    def build_all(self, interpreters: list[Interpreter]) -> Iterator[Path]:
        sdist = None
        for interpreter in interpreters:
            home = self._work / "job"
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            backend = Backend(interpreter, self._settings, home)
            if self._inputs.build.only != "wheel" and sdist is None:
                yield (sdist := self._sdist(backend))
            if self._inputs.build.only == "sdist":
                return
            built = self._repaired(self._wheel(backend, sdist, home))
            if (final := self._work / built.name).exists():
                activity.say(f"{built.name} serves {interpreter} too, and is built already")
                continue
            findings = reproducible.normalise_wheel(
                built, final, self._timestamp, self._leftovers.includes
            )
            self.findings += [replace(finding, file=built.name) for finding in findings]
            yield final

    def _sdist(self, backend: Backend) -> Path:
        with self._leftovers.set_aside():
            built = backend.build("sdist", self._inputs.package_dir)
        final = self._work / built.name
        reproducible.normalise_sdist(built, final, self._timestamp, self._leftovers.includes)
        return final

    def _wheel(self, backend: Backend, sdist: Path | None, home: Path) -> Path:
        if sdist:
            source = reproducible.unpack_sdist(sdist, home / "source")
            return backend.build("wheel", source, hint=_FROM_SDIST_HINT)
        # setuptools packs all that is in its build folder, even one that was committed.
        settings = home / "setuptools.cfg"
        build_base = str(home / "build").replace("%", "%%")
        settings.write_text(f"[build]\nbuild_base = {build_base}\n", encoding="utf-8")
        variables = {"DIST_EXTRA_CONFIG": os.environ.get("DIST_EXTRA_CONFIG") or str(settings)}
        with self._leftovers.set_aside():
            return backend.build("wheel", self._inputs.package_dir, variables=variables)

    def _repaired(self, wheel: Path) -> Path:
        inputs = self._inputs
        if not (inputs.build.repair or inputs.build.repair_to or inputs.build.repair_exclude):
            return wheel
        return repair(
            wheel, inputs.build.repair_to, inputs.build.repair_exclude, self._settings.variables
        )
