from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from wheel_release.declarations import Option
from wheel_release.findings import Finding, UsageError, warning
from wheel_release.remotes.addresses import Login
from wheel_release.remotes.plan import make_plan
from wheel_release.results import Result
from wheel_release.stages.gate import CHECK_LIBRARIES, GateInputs, publish_if_sound
from wheel_release.stages.options import DEFAULT_FILES, DryRun, Files
from wheel_release.stages.publishing import Delivery, UploadOutputs
from wheel_release.wheels.distribution import Distribution

if TYPE_CHECKING:
    from wheel_release.remotes.pypi.job_identity import JobIdentity
    from wheel_release.remotes.pypi.target import IndexTarget

LIBRARIES = (*CHECK_LIBRARIES, "id", "pypi-attestations", "requests", "twine")


@dataclass(frozen=True, kw_only=True)
class PypiInputs:
    repository_url: Annotated[
        str | None,
        Option(
            "The index's upload address, or `pypi` or `testpypi`. PyPI if not set.",
            metavar="URL",
            env="TWINE_REPOSITORY_URL",
        ),
    ] = None
    index_url: Annotated[
        str | None,
        Option(
            "The simple index that lists what is uploaded. Default: known for PyPI and TestPyPI, "
            "else `simple/` or `+simple/` under the upload address.",
            metavar="URL",
        ),
    ] = None
    user: Annotated[
        str | None,
        Option("Whose password it is. `__token__` if not set.", env="TWINE_USERNAME"),
    ] = None
    password: Annotated[
        str | None,
        Option(
            "The index's API token or password. With none, trusted publishing is used.",
            env="TWINE_PASSWORD",
            secret=True,
        ),
    ] = None
    attestations: Annotated[
        bool | None,
        Option(
            "Sign and upload PEP 740 attestations. Default: on with trusted publishing to PyPI "
            "or TestPyPI."
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Inputs(GateInputs, PypiInputs):
    files: Files = DEFAULT_FILES
    dry_run: DryRun = False


@dataclass(frozen=True, kw_only=True)
class Outputs(UploadOutputs):
    pass


def run(inputs: Inputs) -> Result[Outputs]:
    upload = partial(publish, inputs=inputs)
    return publish_if_sound(inputs.files, inputs, upload, to_pypi=is_pypi(inputs))


def is_pypi(inputs: PypiInputs) -> bool:
    from wheel_release.remotes.pypi.target import find_target

    return find_target(inputs.repository_url).is_pypi


def publish(files: Sequence[Path], inputs: Inputs) -> Result[Outputs]:
    """Upload files that passed the gate."""
    from wheel_release.remotes.pypi.listing import IndexListing
    from wheel_release.remotes.pypi.target import find_target
    from wheel_release.remotes.pypi.trusted_publishing import TrustedPublisher
    from wheel_release.remotes.pypi.uploader import IndexUploader

    target = find_target(inputs.repository_url)
    login = _login(inputs, target)
    listing = IndexListing(target, inputs.index_url, login)
    warnings = check_access(inputs)
    plan = make_plan([Distribution(path) for path in files], listing.sha256, target.name)
    delivery = Delivery(plan, dry_run=inputs.dry_run)
    if delivery.to_upload:
        with delivery.attempt():
            access = login or TrustedPublisher(target)
            attestations = {}
            if isinstance(access, TrustedPublisher):
                identity = access.sign_in()
                attestations = _attest(delivery.to_upload, inputs, target, identity, warnings)
            uploader = IndexUploader(target, listing, access)
            for file in delivery.to_upload:
                is_new = uploader.upload(file, attestations.get(file))
                (delivery.mark_uploaded if is_new else delivery.mark_present)(file)
            warnings += uploader.confirm(delivery.to_upload)
    return delivery.result(Outputs(uploaded=delivery.uploaded, skipped=delivery.skipped), warnings)


def _login(inputs: PypiInputs, target: "IndexTarget") -> Login | None:
    from wheel_release.remotes.pypi.trusted_publishing import TOKEN_USER

    if not inputs.password:
        return target.login
    user = inputs.user or (target.login and target.login.user) or TOKEN_USER
    return Login(user, inputs.password)


def check_access(inputs: Inputs) -> list[Finding]:
    """Whether there is any way to log in. It asks no server."""
    from wheel_release.remotes.pypi.job_identity import why_unavailable
    from wheel_release.remotes.pypi.target import find_target

    login = _login(inputs, find_target(inputs.repository_url))
    if login and inputs.attestations:
        raise UsageError(
            "attestation-needs-trusted-publishing",
            "Attestations go only with trusted publishing, and a password is set. "
            "Remove the password, or turn attestations off.",
        )
    if login or not (reason := why_unavailable()):
        return []
    if inputs.dry_run:
        return [warning("upload-login-missing", f"A real run would have no password. {reason}")]
    raise UsageError("upload-login-missing", f"No password is set. {reason}")


def _attest(
    files: Sequence[Distribution],
    inputs: PypiInputs,
    target: "IndexTarget",
    identity: "JobIdentity",
    warnings: list[Finding],
) -> dict[Distribution, dict[str, Any]]:
    """All are signed before the first upload, since an index takes none afterwards."""
    if inputs.attestations is False or (inputs.attestations is None and not target.is_pypi):
        return {}
    if inputs.attestations is None and identity.in_reusable_workflow:
        message = (
            f"{target.name} refuses attestations from a reusable workflow, so none are made. "
            "Move the job to the workflow that calls it, or turn attestations off."
        )
        warnings.append(warning("attestation-skipped", message))
        return {}
    from wheel_release.remotes.pypi.attestations import attest

    return attest(files)
