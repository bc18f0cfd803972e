"""Which of a stage's libraries this one run needs, going by its inputs."""

from collections.abc import Iterable, Mapping

ALWAYS = ("packaging", "rich")


def needed(libraries: Iterable[str], environ: Mapping[str, str]) -> list[str]:
    """A composite action sets a variable for each input that it has, even an empty one."""
    inputs = {
        name.removeprefix("INPUT_"): value.strip().lower()
        for name, value in environ.items()
        if name.startswith("INPUT_")
    }
    idle = set()
    if not any(inputs.get(name, "").startswith("s3://") for name in ("TO", "FROM")):
        idle.add("boto3")
    if "PUBLISH" in inputs and "github" not in inputs["PUBLISH"]:
        idle.add("pygithub")
    # Only trusted publishing, which takes no password, can attest.
    may_attest = "pypi" in inputs.get("PUBLISH", "pypi") and not inputs.get("PASSWORD")
    if not may_attest or inputs.get("ATTESTATIONS") == "false":
        idle.add("pypi-attestations")
    if inputs.get("REPAIR") == "false" and not (
        inputs.get("REPAIR_TO") or inputs.get("REPAIR_EXCLUDE")
    ):
        idle |= {"delocate", "patchelf"}
    return [*ALWAYS, *(library for library in libraries if library not in idle)]
