"""A stage's outputs and findings as JSON values."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wheel_release.core.declarations import Stage
from wheel_release.core.results import Result
from wheel_release.reporting.safe_text import Scrubber


def plain(value: object, base: Path) -> Any:
    """Paths under `base` become relative: a container and its host then agree on them."""
    if isinstance(value, Path):
        for root in (base, Path.cwd()):
            if value.absolute().is_relative_to(root):
                return value.absolute().relative_to(root).as_posix()
        return value.as_posix()
    if isinstance(value, list | tuple):
        return [plain(item, base) for item in value]
    if isinstance(value, Mapping):
        return {key: plain(item, base) for key, item in value.items()}
    return value


def json_document(stage: Stage | None, result: Result[Any], scrub: Scrubber) -> str:
    document = {}
    if stage:
        outputs = result.outputs or stage.outputs_type()
        for field in stage.outputs:
            document[field.name] = plain(getattr(outputs, field.attribute), Path.cwd())
    document["findings"] = [
        {
            "id": finding.id,
            "severity": finding.severity,
            "file": scrub(finding.file),
            "message": scrub(finding.message),
        }
        for finding in result.findings
    ]
    # The same JSON value, in a spelling that the runner does not take for a command.
    return json.dumps(document, indent=2).replace("##[", "#\\u0023[")
