"""What PyPI refuses in metadata that `packaging` finds valid."""

from email.utils import getaddresses
from urllib.parse import urlsplit

from wheel_release.checks.facts import FileFacts, has_metadata
from wheel_release.checks.rule import Fault, Faults, Rules
from wheel_release.wheels.distribution import parse_requirement

rules = Rules(FileFacts, "What PyPI refuses", when=has_metadata)

METADATA_VERSIONS = ((1, 0), (1, 1), (1, 2), (2, 1), (2, 2), (2, 3), (2, 4), (2, 5))
LONGEST_SUMMARY = 512
LONGEST_URL_LABEL = 32
_LONGEST_ADDRESS = 254


@rules.pypi_refusal("pypi-metadata-version")
def metadata_version(file: FileFacts) -> Faults:
    """The Metadata-Version is not one of 1.0 to 1.2 and 2.1 to 2.5. A later one is a warning."""
    if file.metadata_version and file.metadata_version not in METADATA_VERSIONS:
        yield Fault(
            f"PyPI is not known to accept Metadata-Version {file.metadata['metadata_version']}. "
            "Build with a back end that writes 2.1 to 2.5, or try TestPyPI first.",
            is_mild=file.metadata_version > max(METADATA_VERSIONS),  # PyPI may have caught up
        )


@rules.pypi_refusal("pypi-summary-too-long")
def summary(file: FileFacts) -> Faults:
    """The one-line summary is over 512 characters."""
    if (length := len(file.metadata.get("summary", ""))) > LONGEST_SUMMARY:
        yield (
            f"The summary has {length} characters, and PyPI takes {LONGEST_SUMMARY}. "
            "Shorten the project's description."
        )


@rules.pypi_refusal("pypi-direct-dependency")
def direct_dependencies(file: FileFacts) -> Faults:
    """A requirement has the form `name @ url`, even behind an extra."""
    for field in ("requires_dist", "provides_dist", "obsoletes_dist"):
        for text in file.metadata.get(field, []):  # type: ignore[attr-defined]
            if (requirement := parse_requirement(text)) and requirement.url:
                yield (
                    f"PyPI refuses the URL requirement {text}, even behind an extra. "
                    f"Depend on a published version of {requirement.name}."
                )


@rules.pypi_refusal("pypi-classifier")
def classifiers(file: FileFacts) -> Faults:
    """A classifier is unknown, deprecated or starts with `Private ::`. One that is newer than the
    installed `trove-classifiers` counts as unknown.
    """
    import trove_classifiers

    for classifier in file.metadata.get("classifiers", []):
        if classifier in trove_classifiers.deprecated_classifiers:
            successors = " or ".join(trove_classifiers.deprecated_classifiers[classifier])
            remedy = f"Use {successors}." if successors else "Remove it."
            yield f"PyPI refuses the deprecated classifier {classifier!r}. {remedy}"
        elif classifier.startswith("Private ::"):
            yield f"{classifier!r} is there to keep the project off PyPI. Use --target private."
        elif classifier not in trove_classifiers.classifiers:
            yield f"PyPI does not know the classifier {classifier!r}. Correct or remove it."


@rules.pypi_refusal("pypi-url")
def urls(file: FileFacts) -> Faults:
    """A project URL is not a whole http(s) address, or its label is empty or over 32 characters."""
    labelled = file.metadata.get("project_urls", {})
    for label in labelled:
        if not 0 < len(label) <= LONGEST_URL_LABEL:
            yield f"The URL label {label!r} needs 1 to {LONGEST_URL_LABEL} characters. Rename it."
    plain = {
        "Home-page": file.metadata.get("home_page"),
        "Download-URL": file.metadata.get("download_url"),
    }
    given = {label: url for label, url in plain.items() if url and url != "UNKNOWN"}
    for label, url in (given | labelled).items():
        if not _is_web_address(url):
            yield f"PyPI refuses {url!r} as the URL for {label}. Give a whole http(s) address."


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and len((parts.hostname or "").split()) == 1


@rules.pypi_refusal("pypi-email")
def email_addresses(file: FileFacts) -> Faults:
    """An author's or maintainer's address is not valid. No DNS look-up is made."""
    for text in (file.metadata.get("author_email"), file.metadata.get("maintainer_email")):
        if not text or text == "UNKNOWN":
            continue
        if cause := _email_fault(text):
            shown = text[:500]
            yield f"PyPI refuses the e-mail address in {shown!r}: {cause} Correct or remove it."


def _email_fault(text: str) -> str:
    import email_validator

    try:
        for _, address in getaddresses([text]):
            # A name with an unquoted comma leaves a piece that is no address at all.
            if "@" in address or "@" not in text:
                if len(address) > _LONGEST_ADDRESS:  # the validator takes quadratic time
                    return "It is too long."
                email_validator.validate_email(address, check_deliverability=False)
    except email_validator.EmailNotValidError as cause:
        return str(cause)
    except RecursionError:
        return "It is nested too deeply."
    return ""


@rules.pypi_refusal("pypi-license-conflict")
def licence(file: FileFacts) -> Faults:
    """Both `License` and `License-Expression` are set."""
    if file.metadata.get("license") and file.metadata.get("license_expression"):
        yield "PyPI refuses License together with License-Expression. Keep only the expression."
