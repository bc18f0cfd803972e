"""Keeps a rewrite from naming `.dist-info` after a release that METADATA does not describe."""

from packaging.utils import canonicalize_name, canonicalize_version

from wheel_release.core.findings import ReleaseError
from wheel_release.wheels.editing.plan import Plan


def require_matching_metadata(plan: Plan) -> None:
    name = plan.name
    if plan.wheel.dist_info == f"{name.stem}.dist-info":
        return
    metadata = plan.headers("METADATA")
    project, version = metadata.value("Name"), metadata.value("Version")
    if canonicalize_name(project) != name.project:
        message = (
            f"The file name says {name.project}, but METADATA says {project or 'no name'}. "
            "Build it again under the right name."
        )
        raise ReleaseError("metadata-name-mismatch", message, plan.wheel.path)
    if canonicalize_version(version) != canonicalize_version(name.version):
        message = (
            f"The output would be version {name.version}, but METADATA says {version or 'none'}. "
            "For a local version use rewrite-wheel --strip-local or --set-local; else build again."
        )
        raise ReleaseError("metadata-version-mismatch", message, plan.wheel.path)
