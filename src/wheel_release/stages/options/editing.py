"""Where the stages that change wheels write."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from wheel_release.core.declarations import Option
from wheel_release.core.findings import UsageError


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    output_dir: Annotated[
        Path | None,
        Option("Where to write. Default: `$OUTPUT_DIR`, else the current folder.", metavar="DIR"),
    ] = None
    in_place: Annotated[bool, Option("Replace each input by its output.")] = False

    def folder(self) -> Path | None:
        """None when each output goes beside its input, and replaces it."""
        if self.in_place and self.output_dir:
            raise UsageError("input-invalid", "Give either --in-place or --output-dir, not both.")
        if self.in_place:
            return None
        return self.output_dir or Path(os.environ.get("OUTPUT_DIR", ""))
