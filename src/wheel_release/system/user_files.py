"""Reading the small text files that users write: version sources, recipes and the like."""

import re
import tomllib
from pathlib import Path
from typing import Any

from wheel_release.core import phrases
from wheel_release.core.findings import UsageError

LARGEST_FILE = 1 << 20


def require_small_file(path: Path) -> None:
    if not path.is_file():
        raise UsageError("file-not-found", "There is no such file. Check the path.", path)
    if path.stat().st_size > LARGEST_FILE:
        message = f"The file is over the limit of {phrases.size(LARGEST_FILE)}. Shorten it."
        raise UsageError("file-unreadable", message, path)


def read_text(path: Path) -> str:
    require_small_file(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as cause:
        message = f"The file is not UTF-8 (at byte {cause.start}). Save it as UTF-8."
        raise UsageError("file-unreadable", message, path) from cause


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as cause:
        # Quoting the line shows what an editor hides, such as a no-break space.
        found = re.search(r"\(at line (\d+),", str(cause))
        lines = text.split("\n")
        line = f" in {lines[int(found[1]) - 1][:120]!r}" if found else ""
        message = f"The file is not valid TOML: {cause}{line}. Correct it."
        raise UsageError("file-unreadable", message, path) from cause


def dig(table: object, *keys: str) -> Any:
    """The value under nested keys, or None, whatever shape the file has."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def require_folder(package_dir: Path) -> None:
    if not package_dir.is_dir():
        message = "There is no such folder. Name the one with pyproject.toml or setup.py."
        if re.search(r"\d\.\d", package_dir.name):
            message += " If this is a tag, give it to release or verify-version with --tag."
        raise UsageError("file-not-found", message, package_dir)
