"""Rules about METADATA and PKG-INFO, for any index. They include all that `twine check` does."""

import io
import re

from packaging.metadata import Metadata
from packaging.utils import canonicalize_name, canonicalize_version
from packaging.version import Version

from wheel_release.checks.facts import FileFacts, has_metadata
from wheel_release.checks.rule import Fault, Faults, Rules
from wheel_release.core import phrases

rules = Rules(FileFacts, "Metadata", when=has_metadata)

_PYTHON_TAG = re.compile(r"[a-z]+([23])(\d{0,2})")
_LAST_MINOR, _LAST_PATCH = 40, 30


@rules.error("metadata-invalid")
def invalid(file: FileFacts) -> Faults:
    """`packaging` refuses a field, or a field is unknown or repeated. twine would refuse the
    upload.
    """
    remedy = "Correct the project's configuration, or build with a current back end."
    if unparsed := file.unparsed_fields:
        yield f"These fields are unknown, repeated or not UTF-8: {phrases.some(unparsed)}. {remedy}"
    try:
        Metadata.from_raw(file.metadata)
    except ExceptionGroup as group:
        for cause in group.exceptions:
            yield f"The metadata is not valid: {cause}. {remedy}"
    except RecursionError:
        yield f"A requirement or the licence expression is nested too deeply. {remedy}"


@rules.error("metadata-name-mismatch")
def project_name(file: FileFacts) -> Faults:
    """The metadata names another project than the file does."""
    stated = file.metadata.get("name")
    if stated and canonicalize_name(stated) != file.name.project:
        yield (
            f"The file name says {file.name.project}, but the metadata says {stated}. "
            "Build it again under the right name."
        )


@rules.error("metadata-version-mismatch")
def version(file: FileFacts) -> Faults:
    """The metadata has another version than the file name."""
    stated = file.metadata.get("version")
    if stated and canonicalize_version(stated) != canonicalize_version(file.name.version):
        yield (
            f"The file name says {file.name.version}, but the metadata says {stated}. "
            "Renaming is not enough: use rewrite-wheel for a local version, or build it again."
        )


@rules.error("requires-python-excludes-wheel")
def excluded_by_requires_python(file: FileFacts) -> Faults:
    """No Python that the wheel's tags allow satisfies its `Requires-Python`."""
    if not (wheel := file.name.wheel) or not (allowed := file.requires_python):
        return
    pythons = set()
    for tag in wheel.tags:
        if not (found := _PYTHON_TAG.fullmatch(tag.interpreter)):
            return
        first = int(found[2] or 0)
        also_later = tag.abi.startswith("abi3") or tag.interpreter.startswith("py") or not found[2]
        last = max(first, _LAST_MINOR) if also_later else first
        pythons |= {(found[1], minor) for minor in range(first, last + 1)}
    releases = (
        f"{x}.{y}.{z}" for z in range(_LAST_PATCH) for x, y in sorted(pythons, reverse=True)
    )
    if not any(Version(release) in allowed for release in releases):
        yield (
            f"The wheel is for {wheel.python}, which its own Requires-Python ({allowed}) excludes, "
            "so nobody can install it. Drop that Python from the build, or widen requires-python."
        )


def _description(file: FileFacts) -> str:
    text = file.metadata.get("description", "")
    return "" if text.strip() in ("", "UNKNOWN") else text


@rules.warning("description-missing")
def description_missing(file: FileFacts) -> Faults:
    """There is no long description."""
    if not _description(file):
        yield "There is no long description, so the project's page is blank. Set readme."


@rules.warning("description-type-missing")
def description_type_missing(file: FileFacts) -> Faults:
    """The long description has no content type, and is read as reStructuredText."""
    if "description_content_type" not in file.metadata:
        yield (
            "The long description has no content type, so it is read as reStructuredText. "
            "Set readme in pyproject.toml, or long_description_content_type."
        )


@rules.error("description-unrenderable")
def description_renders(file: FileFacts) -> Faults:
    """The reStructuredText description does not render. For a private index this is a warning."""
    content_type = file.metadata.get("description_content_type", "").lower()
    if not _description(file) or content_type.strip().startswith(("text/markdown", "text/plain")):
        return
    import readme_renderer.rst  # twine's and PyPI's renderer; slow to load

    complaints = io.StringIO()
    try:
        if readme_renderer.rst.render(_description(file), stream=complaints) is not None:
            return
    except RecursionError:
        complaints.write("it is nested too deeply")
    cause = " ".join(complaints.getvalue().replace("<string>:", "line ").split())[:500]
    yield Fault(
        f"PyPI refuses the long description, which does not render as reStructuredText: {cause} "
        "Mend the markup, or declare the content type that it is written in.",
        is_mild=not file.settings.for_pypi,
    )
