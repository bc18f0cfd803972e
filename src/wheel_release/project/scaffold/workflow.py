"""Fills in a workflow template.

In a template, `__NAME__` stands for a value, and a line that ends in `#if WORD` is kept only when
WORD holds.
"""

import json
import re
from dataclasses import dataclass
from importlib.resources import files

from wheel_release.core.findings import UsageError
from wheel_release.project.package import Kind

ENVIRONMENT = "pypi"

_CONDITIONAL_LINE = re.compile(r"(?m)^(.*) #if ([a-z-]+)\n")
_PLACEHOLDER = re.compile(r"__([A-Z_]+)__")
_SPECIAL_IN_FILTER = re.compile(r"[*?+\[\]!\\]")


@dataclass(frozen=True, kw_only=True)
class Workflow:
    kind: Kind
    package_dir: str  # from the repository's root
    prefix: str
    pythons: tuple[str, ...]  # oldest first
    shared_wheel_python: str | None
    needs_history: bool
    action_repository: str
    action_ref: str

    @property
    def build_pythons(self) -> tuple[str, ...]:
        if self.kind == "pure":
            return self.pythons[-1:]
        if self.shared_wheel_python:
            return self.pythons[: self.pythons.index(self.shared_wheel_python) + 1]
        return self.pythons

    def render(self) -> str:
        holds = {
            "history": self.needs_history,
            "rust": self.kind == "rust",
            "shared-wheel": bool(self.shared_wheel_python),
        }
        values = {
            "ACTIONS": f"{self.action_repository}/actions",
            "REF": self.action_ref,
            "PACKAGE_DIR": _quoted(self.package_dir, "Rename the folder."),
            "TAG_PREFIX": _quoted(self.prefix, "Choose another with --prefix."),
            "TAG_PATTERN": _quoted(_SPECIAL_IN_FILTER.sub(r"\\\g<0>", self.prefix) + "[0-9]*"),
            "PYTHONS": ", ".join(map(_quoted, self.build_pythons)),
            "NEWEST_PYTHON": _quoted(self.pythons[-1]),
        }
        name = "pure.yml" if self.kind == "pure" else "compiled.yml"
        text = files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
        text = _CONDITIONAL_LINE.sub(lambda line: f"{line[1]}\n" * holds[line[2]], text)
        # Last and in one pass, so that no value is read as part of the template.
        return _PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], text)


def _quoted(text: str, remedy: str = "") -> str:
    """A JSON string is a YAML string. No quoting hides an expression from the runner."""
    if "${{" in text or not text.isprintable() or text != text.strip():
        message = (
            f"{text!r} cannot stand as plain text in a workflow, because it holds '${{{{', an "
            f"unprintable character, or a space at one end. {remedy}"
        )
        raise UsageError("text-unsafe", message)
    return json.dumps(text, ensure_ascii=False)
