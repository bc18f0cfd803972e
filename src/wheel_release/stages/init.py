import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from packaging.version import Version

from wheel_release.core import phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import Finding, UsageError, stop_on_errors, warning
from wheel_release.core.results import Block, Result, Table
from wheel_release.project import search
from wheel_release.project.git import Checkout
from wheel_release.project.package import Kind, Package
from wheel_release.project.prefixes import prefix_in_use
from wheel_release.project.pythons import allowed_pythons, shared_wheel_python
from wheel_release.project.scaffold.next_steps import Repository, next_steps
from wheel_release.project.scaffold.workflow import Workflow
from wheel_release.project.versions.discovery import Discovery, discover
from wheel_release.system.files import atomic_path
from wheel_release.system.user_files import require_folder

LIBRARIES = ()

_WORKFLOWS = Path(".github", "workflows")
# No stranger can register this name and so run code in the job: an account's has no underscore.
_UNKNOWN_OWNER = "YOUR_ORG"
_KINDS = {"pure": "pure Python", "c": "C extension", "rust": "Rust"}


def _matching(pattern: str, example: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not allowed. Write {example}.")
        return text

    return parse


_parse_repository = _matching(r"\w[\w-]*/[\w.-]+", "OWNER/NAME, such as acme/wheel-release")
_parse_ref = _matching(r"\w[\w./-]*", "a tag, branch or commit, such as v1")
_parse_prefix = _matching(r"(?![-/.])(?!.*\.\.)[^\s~^:?*\[\\]*", "what a git tag can start with")
_parse_python = _matching(r"3\.[1-9]\d?", "a version such as 3.12")


@dataclass(frozen=True, kw_only=True)
class Inputs:
    project_dir: Annotated[Path, Option("The project's folder.", positional=True)] = Path()
    action_repository: Annotated[
        str | None,
        Option(
            "Where these actions are hosted. Default: `wheel-release`, under the project's owner.",
            metavar="OWNER/NAME",
            parse=_parse_repository,
        ),
    ] = None
    action_ref: Annotated[
        str, Option("The tag or commit of the actions to use.", metavar="REF", parse=_parse_ref)
    ] = "v1"
    package_dir: Annotated[
        Path | None,
        Option("The package's folder, from PROJECT_DIR. Default: the only one.", metavar="DIR"),
    ] = None
    prefix: Annotated[
        str | None,
        Option(
            "What comes before the version in a tag. Default: as in existing tags, else `v`.",
            parse=_parse_prefix,
        ),
    ] = None
    kind: Annotated[
        Kind | None, Option("What the build compiles. Default: what the build files suggest.")
    ] = None
    python: Annotated[
        tuple[str, ...],
        Option(
            "A Python to build for. Default: those that Requires-Python allows.",
            metavar="VERSION",
            parse=_parse_python,
        ),
    ] = ()
    output: Annotated[
        Path | None,
        Option(
            "The file to write. Default: `.github/workflows/release.yml` at the git root.",
            metavar="FILE",
        ),
    ] = None
    force: Annotated[bool, Option("Replace the file if it exists.")] = False


@dataclass(frozen=True)
class Outputs:
    workflow: Annotated[str, Output("The file that was written.")] = ""
    kind: Annotated[str, Output("`pure`, `c` or `rust`.")] = ""
    package_dir: Annotated[str, Output("The package's folder, from the git root.")] = ""
    prefix: Annotated[str, Output("The tag prefix.")] = ""
    pythons: Annotated[tuple[str, ...], Output("The Pythons that build wheels.")] = ()
    action_repository: Annotated[str, Output("Where the workflow finds the actions.")] = ""


def run(inputs: Inputs) -> Result[Outputs]:
    require_folder(inputs.project_dir)
    checkout = Checkout.around(inputs.project_dir)
    root = checkout.root if checkout else inputs.project_dir.resolve()
    path = inputs.output or _from_here(root / _WORKFLOWS / "release.yml")
    _require_room(path, force=inputs.force)
    if inputs.package_dir:
        package = search.named_package(inputs.project_dir / inputs.package_dir)
    else:
        package = search.only_package(inputs.project_dir)
    versions = discover(package.folder)
    stop_on_errors(versions.findings)
    repository = Repository.at(checkout.origin_url()) if checkout else None
    tags = checkout.tags() if checkout else []

    pythons = tuple(sorted(set(inputs.python), key=Version)) or allowed_pythons(package)
    owner = repository.owner if repository else _UNKNOWN_OWNER
    workflow = Workflow(
        kind=inputs.kind or package.kind,
        package_dir=_inside(root, package.folder),
        prefix=prefix_in_use(tags, package) if inputs.prefix is None else inputs.prefix,
        pythons=pythons,
        shared_wheel_python=shared_wheel_python(package, pythons),
        needs_history=bool(versions.left_to_build),
        action_repository=inputs.action_repository or f"{owner}/wheel-release",
        action_ref=inputs.action_ref,
    )
    stated = (workflow.prefix + str(source.version) for source in versions.sources)
    tag = next((tag for tag in stated if tag not in tags), f"{workflow.prefix}X.Y.Z")
    blocks: list[Block] = [
        _detected(package, versions, workflow),
        next_steps(path, package.name, repository, tag),
    ]
    findings = [*_doubts(inputs, workflow, versions), *_misplaced(path, checkout)]

    text = workflow.render()
    with atomic_path(path) as partial:
        partial.write_bytes(text.encode())
    outputs = Outputs(
        path.as_posix(),
        workflow.kind,
        workflow.package_dir,
        workflow.prefix,
        workflow.build_pythons,
        workflow.action_repository,
    )
    return Result(outputs, f"Wrote {path.as_posix()}", findings, blocks)


def _from_here(path: Path) -> Path:
    here = Path.cwd().resolve()
    return path.relative_to(here) if path.is_relative_to(here) else path


def _require_room(path: Path, *, force: bool) -> None:
    if path.suffix not in (".yml", ".yaml") or path.is_dir():
        message = "A workflow is a file whose name ends in .yml or .yaml. Give --output one."
        raise UsageError("input-invalid", message, path)
    if os.path.lexists(path) and not force:
        message = "This file exists. Replace it with --force, or name another with --output."
        raise UsageError("workflow-exists", message, path)


def _inside(root: Path, folder: Path) -> str:
    if not folder.resolve().is_relative_to(root):
        message = f"This is outside {root}, so no workflow there can build it. Name one inside."
        raise UsageError("package-not-found", message, folder)
    return folder.resolve().relative_to(root).as_posix()


def _doubts(inputs: Inputs, workflow: Workflow, versions: Discovery) -> Iterator[Finding]:
    if not inputs.action_repository:
        message = (
            f"The workflow takes its actions from {workflow.action_repository}, since none was "
            "named. Host them there, or run again with --force --action-repository OWNER/NAME."
        )
        yield warning("action-repository-assumed", message)
    if not (versions.sources or versions.left_to_build):
        message = (
            "No version was found, so verify-version will fail. State one in pyproject.toml or "
            "version.txt, or name its file as that step's `source`."
        )
        yield warning("version-not-found", message, workflow.package_dir)


def _misplaced(path: Path, checkout: Checkout | None) -> Iterator[Finding]:
    if not checkout or path.parent.resolve() != (checkout.root / _WORKFLOWS).resolve():
        remedy = "Move it there." if checkout else "Run `git init` in the project's folder."
        message = "GitHub runs only what is in .github/workflows at the root of a git repository."
        yield warning("workflow-misplaced", f"{message} {remedy}", path)


def _detected(package: Package, versions: Discovery, workflow: Workflow) -> Table:
    version = phrases.some(source.path.as_posix() for source in versions.sources) or "not found"
    if workflow.needs_history:
        version = "left to the build, which gets the whole git history"
    pythons = ", ".join(workflow.build_pythons)
    if workflow.shared_wheel_python and workflow.kind != "pure":
        pythons += f" (the wheel for {workflow.shared_wheel_python} serves later ones too)"
    rows = [
        ("Package folder", workflow.package_dir, "--package-dir"),
        ("Back end", package.backend, ""),
        ("Kind", _KINDS[workflow.kind], "--kind"),
        ("Version", version, ""),
        ("Tags", f"{workflow.prefix}1.2.3", "--prefix"),
        ("Built with Python", pythons, "--python"),
        ("Actions", f"{workflow.action_repository}@{workflow.action_ref}", "--action-repository"),
    ]
    return Table("The project", ("What", "Found", "To change"), rows)
