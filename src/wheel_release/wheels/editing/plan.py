"""All that is to change in one wheel, gathered before anything is written."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from wheel_release.core.findings import Finding
from wheel_release.wheels.headers import Headers
from wheel_release.wheels.names import WheelName
from wheel_release.wheels.wheel import Wheel

FileEdit = Callable[[Path], None]


@dataclass
class Plan:
    """Members go by their names in the input. The writer renames `.dist-info` and `.data`."""

    wheel: Wheel
    name: WheelName
    removed: set[str] = field(default_factory=set)
    # Each edit changes a copy of the member on disk.
    edits: defaultdict[str, list[FileEdit]] = field(default_factory=lambda: defaultdict(list))
    shrink: bool = False
    # Set for a fresh build: members are sorted, and get this time and plain modes.
    timestamp: int | None = None
    changes: list[str] = field(default_factory=list)  # for the report
    findings: list[Finding] = field(default_factory=list)
    _originals: dict[str, bytes] = field(default_factory=dict)
    _headers: dict[str, Headers] = field(default_factory=dict)

    def headers(self, file_name: str) -> Headers:
        """METADATA or WHEEL, to edit in place."""
        if file_name not in self._headers:
            self._originals[file_name] = self.wheel.read_dist_info(file_name)
            self._headers[file_name] = Headers(self._originals[file_name])
        return self._headers[file_name]

    def new_contents(self) -> dict[str, bytes]:
        return {
            f"{self.wheel.dist_info}/{file_name}": bytes(headers)
            for file_name, headers in self._headers.items()
            if bytes(headers) != self._originals[file_name]
        }

    def new_path(self, path: str) -> str:
        """Vendored `.dist-info` folders are deeper, and keep their names."""
        top, slash, rest = path.partition("/")
        if slash and top == self.wheel.dist_info:
            return f"{self.name.stem}.dist-info/{rest}"
        if slash and top.endswith(".data"):
            return f"{self.name.stem}.data/{rest}"
        return path
