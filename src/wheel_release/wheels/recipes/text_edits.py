"""Replaces text in a member of any size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.member_reader import CHUNK_BYTES


@dataclass
class TextEdit:
    old: str
    new: str
    has_matched: bool = False

    def __call__(self, path: Path) -> None:
        edited = path.with_name(f"{path.name}.edited")
        with path.open("rb") as source, edited.open("wb") as target:
            target.writelines(self.stream(iter(partial(source.read, CHUNK_BYTES), b"")))
        edited.replace(path)

    def stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        old, new, carried = self.old.encode(), self.new.encode(), b""
        for chunk in chunks:
            *pieces, rest = (carried + chunk).split(old)
            self.has_matched |= bool(pieces)
            # The end of a chunk may be the start of a match.
            keep_from = max(0, len(rest) - len(old) + 1)
            carried = rest[keep_from:]
            yield new.join([*pieces, rest[:keep_from]])
        yield carried


def will_hold(plan: Plan, path: str, text: str) -> bool:
    """Whether the member holds the text once the edits planned so far are made."""
    member = plan.wheel.files[path]
    probe = TextEdit(text, text)
    earlier = [edit for edit in plan.edits.get(path, ()) if isinstance(edit, TextEdit)]
    content = plan.new_contents().get(path) if path.startswith(plan.wheel.dist_info) else None
    chunks: Iterable[bytes] = [content] if content else plan.wheel.chunks(member)
    for edit in earlier:
        chunks = edit.stream(chunks)
        if member.size <= CHUNK_BYTES:  # a thousand nested streams would fill the stack
            chunks = [b"".join(chunks)]
    return any(probe.has_matched for _ in probe.stream(chunks))
