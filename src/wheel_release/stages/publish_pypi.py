from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from wheel_release.checks.gate import GATE_LIBRARIES, GateOptions, publish_if_sound
from wheel_release.core.declarations import Option
from wheel_release.core.findings import Finding, UsageError, warning
from wheel_release.core.results import Result
from wheel_release.project.tags import given_or_pushed_tag
from wheel_release.remotes.addresses import Login
from wheel_release.remotes.delivery import Delivery, UploadOutputs
from wheel_release.remotes.destination import Destination, Publish, Request
from wheel_release.remotes.plan import make_plan
from wheel_release.stages.options import DEFAULT_FILES, DryRun, Files
from wheel_release.wheels.distribution import Distribution

if TYPE_CHECKING:
    from wheel_release.remotes.pypi.job_identity import JobIdentity
    from wheel_release.remotes.pypi.listing import IndexListing
    from wheel_release.remotes.pypi.target import IndexTarget

LIBRARIES = (*GATE_LIBRARIES, "id", "pypi-attestations", "requests", "twine")


@dataclass(frozen=True, kw_only=True)
class Outputs(UploadOutputs):
    pass


@dataclass(frozen=True, kw_only=True)
class Pypi(Destination[Outputs]):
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

    def is_pypi(self) -> bool:
        from wheel_release.remotes.pypi.target import find_target

        return find_target(self.repository_url).is_pypi

    def check_access(self, *, dry_run: bool) -> list[Finding]:
        """Whether there is any way to log in. It asks no server."""
        from wheel_release.remotes.pypi.job_identity import why_unavailable
        from wheel_release.remotes.pypi.target import find_target

        login = _login(self, find_target(self.repository_url))
        if login and self.attestations:
            raise UsageError(
                "attestation-needs-trusted-publishing",
                "Attestations go only with trusted publishing, and a password is set. "
                "Remove the password, or turn attestations off.",
            )
        if login or not (reason := why_unavailable()):
            return []
        if dry_run:
            return [warning("upload-login-missing", f"A real run would have no password. {reason}")]
        raise UsageError("upload-login-missing", f"No password is set. {reason}")

    @contextmanager
    def plan(self, request: Request) -> Iterator[Publish[Outputs]]:
        from wheel_release.remotes.pypi.listing import IndexListing
        from wheel_release.remotes.pypi.target import find_target

        target = find_target(self.repository_url)
        listing = IndexListing(target, self.index_url, _login(self, target))
        plan = make_plan(request.files, listing.sha256, target.name)
        yield partial(self._publish, Delivery(plan, dry_run=request.dry_run), target, listing)

    def _publish(
        self, delivery: Delivery, target: "IndexTarget", listing: "IndexListing"
    ) -> Result[Outputs]:
        from wheel_release.remotes.pypi.trusted_publishing import TrustedPublisher
        from wheel_release.remotes.pypi.uploader import IndexUploader

        login = _login(self, target)
        warnings: list[Finding] = []
        if delivery.to_upload:
            with delivery.attempt():
                access = login or TrustedPublisher(target)
                attestations = {}
                if isinstance(access, TrustedPublisher):
                    identity = access.sign_in()
                    attestations = _attest(delivery.to_upload, self, target, identity, warnings)
                uploader = IndexUploader(target, listing, access)
                for file in delivery.to_upload:
                    is_new = uploader.upload(file, attestations.get(file))
                    (delivery.mark_uploaded if is_new else delivery.mark_present)(file)
                warnings += uploader.confirm(delivery.to_upload)
        return delivery.result(
            Outputs(uploaded=delivery.uploaded, skipped=delivery.skipped), warnings
        )


DESTINATION: Destination[Outputs] = Pypi()


@dataclass(frozen=True, kw_only=True)
class Inputs:
    files: Files = DEFAULT_FILES
    pypi: Pypi = Pypi()
    gate: GateOptions = GateOptions()
    dry_run: DryRun = False


def run(inputs: Inputs) -> Result[Outputs]:
    tag = given_or_pushed_tag(None)
    return publish_if_sound(inputs.pypi, inputs.files, inputs.gate, tag=tag, dry_run=inputs.dry_run)


def _login(inputs: Pypi, target: "IndexTarget") -> Login | None:
    from wheel_release.remotes.pypi.trusted_publishing import TOKEN_USER

    if not inputs.password:
        return target.login
    user = inputs.user or (target.login and target.login.user) or TOKEN_USER
    return Login(user, inputs.password)


def _attest(
    files: Sequence[Distribution],
    inputs: Pypi,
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
