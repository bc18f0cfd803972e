"""A wheel's members as a tree that stays short, however many there are."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from wheel_release.core import phrases

_MOST_CHILDREN = (12, 8, 4)  # by depth; deeper folders stay folded


def folded_tree(sizes: Mapping[str, int]) -> str:
    return "\n".join(_lines(sizes, depth=0, indent=""))


def _lines(sizes: Mapping[str, int], depth: int, indent: str) -> Iterator[str]:
    children: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for path, size in sizes.items():
        head, slash, rest = path.partition("/")
        children[head + slash][rest] = size
    by_weight = sorted(children, key=lambda name: (-sum(children[name].values()), name))
    most = _MOST_CHILDREN[depth]
    shown, folded = (
        (by_weight, [])
        if len(by_weight) <= most
        else (by_weight[: most - 1], by_weight[most - 1 :])
    )
    for number, name in enumerate(sorted(shown), start=1):
        is_last = number == len(shown) and not folded
        branch, stem = ("", "") if depth == 0 else ("└─ ", "   ") if is_last else ("├─ ", "│  ")
        inside = children[name]
        if not name.endswith("/"):
            yield f"{indent}{branch}{name}  {phrases.size(inside[''])}"
            continue
        # A chain of folders with nothing else in them is one line.
        shared = posixpath.commonpath([path.lstrip("/").rpartition("/")[0] for path in inside])
        inside = {path.removeprefix(f"{shared}/"): size for path, size in inside.items()}
        yield f"{indent}{branch}{name}{shared}{'/' * bool(shared)}  {_weight(inside)}"
        if depth + 1 < len(_MOST_CHILDREN):
            yield from _lines(inside, depth + 1, indent + stem)
    if folded:
        rest_sizes = {name + path: size for name in folded for path, size in children[name].items()}
        yield f"{indent}{'└─ ' if depth else ''}… and {_weight(rest_sizes)}"


def _weight(sizes: Mapping[str, int]) -> str:
    text = f"{phrases.count(len(sizes), 'file')}, {phrases.size(sum(sizes.values()))}"
    suffixes = Counter(posixpath.splitext(path)[1] for path in sizes).most_common(2)
    kinds = ", ".join(
        f"{number:,} {suffix}" for suffix, number in suffixes if suffix and number > 1
    )
    return f"{text} ({kinds})" if kinds else text
