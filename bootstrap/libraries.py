"""The hash-locked libraries: what each one brings with it, and when it is installed."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

LOCK = Path(__file__).with_name("requirements.txt")
DEPENDENCIES = Path(__file__).with_name("dependencies.json")

ALWAYS = ("packaging", "rich")
# Libraries that only runs with a remote place use, by the modules that our code imports from them.
# Each is installed at the moment of its first import.
ON_DEMAND = {
    "boto3": "boto3",
    "botocore": "boto3",
    "s3transfer": "boto3",
    "github": "pygithub",
    "id": "id",
    "requests": "requests",
    "urllib3": "requests",
    "pypi_attestations": "pypi-attestations",
    "sigstore": "pypi-attestations",
    "requests_toolbelt": "twine",
    "twine": "twine",
}


def pins(lock: Path = LOCK) -> dict[str, str]:
    """Each requirement as pip reads it, with its marker and hashes, by normalised name."""
    lines = lock.read_text(encoding="utf-8").replace("\\\n", "").splitlines()
    return {line.partition("==")[0]: line for line in lines if re.match(r"[\w.-]+==", line)}


def dependencies() -> dict[str, list[str]]:
    """For each library that pyproject.toml names, all that it takes to install, itself included."""
    return dict(json.loads(DEPENDENCIES.read_bytes()))


def requirements_for(libraries: Iterable[str]) -> dict[str, str]:
    """The pins of these libraries and of all that they need."""
    needs = dependencies()
    wanted = {name for library in libraries for name in needs[library]}
    return {name: pin for name, pin in pins().items() if name in wanted}


def installed_up_front(libraries: Iterable[str]) -> list[str]:
    return sorted(set(libraries) - set(ON_DEMAND.values()))
