from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from wheel_release import phrases
from wheel_release.declarations import Option, Output
from wheel_release.findings import Finding, UsageError, error, stop_on_errors
from wheel_release.results import Result
from wheel_release.stages.editing import Batch, EditingInputs
from wheel_release.wheels.editing import rewrite
from wheel_release.wheels.editing.local_version import parse_label, relabel
from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.scan import Scan

LIBRARIES = ("deflate", "patchelf", "PyYAML", "zlib-ng")


@dataclass(frozen=True, kw_only=True)
class Inputs(EditingInputs):
    strip_local: Annotated[bool, Option("Remove the local version, such as `+cu128`.")] = False
    set_local: Annotated[
        str | None, Option("Set the local version.", metavar="LABEL", parse=parse_label)
    ] = None
    patch: Annotated[Path | None, Option("A recipe of edits, in YAML.", metavar="FILE")] = None
    shrink: Annotated[bool, Option("Recompress as tightly as deflate allows. Slow.")] = False
    no_verify: Annotated[
        bool, Option("Trust the CRCs and RECORD's hashes of members that do not change.")
    ] = False


@dataclass(frozen=True)
class Outputs:
    files: Annotated[tuple[Path, ...], Output("The files written, sdists included.")] = ()
    version: Annotated[str, Output("The first wheel's new version.")] = ""


def run(inputs: Inputs) -> Result[Outputs]:
    if inputs.strip_local and inputs.set_local:
        raise UsageError("input-invalid", "Give either --strip-local or --set-local, not both.")
    if not (inputs.strip_local or inputs.set_local or inputs.patch or inputs.shrink):
        message = "Say what to change: --strip-local, --set-local, --patch or --shrink."
        raise UsageError("input-missing", message)
    batch = Batch(inputs)
    for plan in batch.plans:
        if inputs.strip_local or inputs.set_local:
            relabel(plan, inputs.set_local)
        if inputs.shrink:
            plan.shrink = True
            plan.changes.append(f"recompressed from {phrases.size(plan.wheel.path.stat().st_size)}")
    unused_patches = _apply_recipe(inputs.patch, batch.plans) if inputs.patch else []
    stop_on_errors([*unused_patches, *batch.findings])
    trusting = inputs.no_verify and not inputs.shrink  # shrinking inflates everything anyway
    files = batch.write(lambda plan: Scan() if trusting else rewrite.verify(plan.wheel))
    version = next((str(plan.name.version) for plan in batch.plans), "")
    headline = f"Wrote {phrases.count(len(files), 'file')}"
    return Result(Outputs(tuple(files), version), headline, batch.findings, batch.report(files))


def _apply_recipe(recipe: Path, plans: list[Plan]) -> list[Finding]:
    """Returns an error for each patch that matches no wheel."""
    from wheel_release.recipes.applying import STALE_REMEDY, applies_to, apply_patch
    from wheel_release.recipes.loading import load_recipe

    unused = []
    for patch in load_recipe(recipe):
        matching = [plan for plan in plans if applies_to(patch, plan)]
        for plan in matching:
            apply_patch(patch, plan)
        if not (matching or patch.optional):
            message = f"{patch.place}: the patch for {patch.match} matches no wheel. {STALE_REMEDY}"
            unused.append(error("recipe-stale", message, recipe))
    return unused
