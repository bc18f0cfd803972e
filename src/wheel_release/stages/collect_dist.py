from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

from wheel_release.core import phrases
from wheel_release.core.activity import Advance
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import Finding, ReleaseError, UsageError, stop_on_errors, warning
from wheel_release.core.results import Result, Table
from wheel_release.remotes.place import ListedFile
from wheel_release.remotes.places import STORE_LIBRARIES, open_store
from wheel_release.remotes.stores.staging import StagingArea
from wheel_release.remotes.stores.store import transfer
from wheel_release.system.globs import Expect, unmatched_patterns

LIBRARIES = (*STORE_LIBRARIES, "zlib-ng")


@dataclass(frozen=True, kw_only=True)
class Inputs:
    source: Annotated[
        str,
        Option(
            "Where the files were staged: `s3://BUCKET/PREFIX` or a folder.",
            name="from",
            metavar="PLACE",
            required=True,
        ),
    ] = ""
    output_dir: Annotated[Path, Option("Where to put the files.", metavar="DIR")] = Path("dist")
    expect: Expect = ()


@dataclass(frozen=True)
class Outputs:
    files: Annotated[Sequence[Path], Output("The collected files.")] = ()


def run(inputs: Inputs) -> Result[Outputs]:
    with open_store(inputs.source, writing=False) as store:
        area = StagingArea(store)
        staged = area.distributions()
        _require_expected(staged, inputs.expect, store.label)
        findings: list[Finding] = []
        unhashed: set[str] = set()

        def fetch(stored: ListedFile, advance: Advance) -> None:
            try:
                if not area.fetch(stored, inputs.output_dir / stored.name, advance):
                    unhashed.add(stored.name)
            except ReleaseError as failure:  # one run names every damaged file
                findings.extend(failure.findings)

        # Copies of one name come in separate rounds, so each is compared with the first.
        for copies in zip_longest(*staged.values()):
            transfer("Collecting", [stored for stored in copies if stored], fetch)
    stop_on_errors(sorted(findings, key=lambda finding: finding.file))
    names = sorted(staged)
    rows = [
        (name, phrases.size(staged[name][0].size or 0), "none" if name in unhashed else "verified")
        for name in names
    ]
    return Result(
        Outputs([inputs.output_dir / name for name in names]),
        f"Collected {phrases.count(len(names), 'file')} into {inputs.output_dir}",
        [_no_hash_warning(sorted(unhashed), store.label)] if unhashed else [],
        [Table(store.label, ("File", "Size", "SHA-256"), rows)],
    )


def _require_expected(names: Collection[str], expect: Sequence[str], place: str) -> None:
    if missing := unmatched_patterns(expect, names):
        raise ReleaseError(
            "staged-file-missing",
            f"Among {phrases.count(len(names), 'staged file')}, none matches "
            f"{phrases.some(missing, 100)}. Check that every job has run and has staged here.",
            place,
        )
    if not names:
        message = "No wheel or sdist is staged here. Name the place that stage-dist was given."
        raise UsageError("nothing-staged", message, place)


def _no_hash_warning(names: Sequence[str], place: str) -> Finding:
    message = (
        f"No hash was staged with {phrases.some(names)}, so damage would go unseen. "
        "To have files verified, let stage-dist upload them in place of the other tool."
    )
    return warning("staged-without-hash", message, place)
