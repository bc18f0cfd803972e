"""A stage's inputs and outputs, declared once as annotated dataclass fields.

Flags, action inputs, step outputs and the reference tables are all derived from these.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from wheel_release.findings import UsageError
from wheel_release.results import Result


@dataclass(frozen=True)
class Option:
    """Marks a field as an input: `prefix: Annotated[str, Option("...")] = "v"`.

    The field's type is `str`, `Path`, `bool`, a `Literal`, or whatever `parse` returns; then
    optionally `| None`, or `tuple[..., ...]` for a repeatable input.
    """

    help: str
    metavar: str = ""
    name: str = ""  # where the public name is a Python keyword
    positional: bool = False
    required: bool = False
    parse: Callable[[str], object] | None = None  # raises ValueError with the cause and remedy
    env: str = ""  # read when the input is not given
    secret: bool = False  # has no flag, since command lines show in the process list
    action_default: str = ""  # an expression, such as `${{ github.token }}`
    keeps_empty: bool = False  # in an action, "" otherwise means "not given"


@dataclass(frozen=True)
class Output:
    """Marks a field as an output. Every output has a default, which a failed stage reports."""

    help: str
    as_json: bool = False  # as a step output; lists are otherwise one item a line


@dataclass(frozen=True)
class InputField:
    attribute: str
    option: Option
    item_type: Any
    repeatable: bool
    default: object

    @property
    def name(self) -> str:
        return self.option.name or self.attribute.replace("_", "-")

    @property
    def is_switch(self) -> bool:
        return self.item_type is bool

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.item_type) if get_origin(self.item_type) is Literal else ()

    @property
    def metavar(self) -> str:
        return self.option.metavar or "|".join(self.choices) or self.name.upper().replace("-", "_")

    @property
    def default_text(self) -> str:
        """The default as a user would type it in an action."""
        if self.default is None:
            return ""
        if isinstance(self.default, tuple):
            return "\n".join(map(str, self.default))
        return str(self.default).lower() if self.is_switch else str(self.default)

    def convert(self, text: str) -> object:
        try:
            return self._convert(text)
        except ValueError as cause:
            raise UsageError("input-invalid", f"{self.name}: {cause}") from cause

    def _convert(self, text: str) -> object:
        if self.option.parse:
            return self.option.parse(text)
        if words := ("true", "false") if self.is_switch else self.choices:
            word = text.strip().lower()
            if word not in words:
                raise ValueError(f"{text!r} is not allowed. Write {' or '.join(words)}.")
            return word == "true" if self.is_switch else word
        return Path(text) if self.item_type is Path else text


@dataclass(frozen=True)
class OutputField:
    attribute: str
    output: Output

    @property
    def name(self) -> str:
        return self.attribute.replace("_", "-")


@dataclass(frozen=True)
class Stage:
    name: str
    summary: str
    inputs_type: type
    outputs_type: type
    run: Callable[[Any], Result[Any]]
    libraries: tuple[str, ...]  # PyPI names, beyond packaging and rich

    @cached_property
    def inputs(self) -> list[InputField]:
        declared = []
        for attribute, hint, option, default in _annotated_fields(self.inputs_type):
            repeatable = get_origin(hint) is tuple
            if repeatable or get_origin(hint) in (Union, UnionType):
                hint = next(member for member in get_args(hint) if member is not NoneType)
            declared.append(InputField(attribute, option, hint, repeatable, default))
        return sorted(declared, key=lambda field: not field.option.positional)

    @cached_property
    def outputs(self) -> list[OutputField]:
        return [
            OutputField(attribute, output)
            for attribute, _, output, _ in _annotated_fields(self.outputs_type)
        ]

    def bind(self, given: Mapping[str, Sequence[str]], environ: Mapping[str, str]) -> Any:
        """Typed inputs from the texts given under each input's name."""
        values = {}
        for field in self.inputs:
            texts = given.get(field.name)
            if not texts and (inherited := environ.get(field.option.env, "").strip()):
                texts = [inherited]
            if texts:
                converted = tuple(map(field.convert, texts))
                values[field.attribute] = converted if field.repeatable else converted[-1]
            elif field.option.required:
                message = f"{self.name} needs --{field.name}. {field.option.help}"
                raise UsageError("input-missing", message)
        return self.inputs_type(**values)


def _annotated_fields(declaration: Any) -> Iterator[tuple[str, Any, Any, object]]:
    hints = get_type_hints(declaration, include_extras=True)
    defaults = declaration()
    for field in fields(declaration):
        hint, marker = get_args(hints[field.name])
        yield field.name, hint, marker, getattr(defaults, field.name)
