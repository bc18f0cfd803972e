"""The Python modules that a list of installed files amounts to."""

import re
from collections.abc import Iterable

# A plain `libfoo.so` is a library that something else loads.
_MODULE_PATH = re.compile(r"([^.]+)(?:\.pyc?|(?:\.[^./]+)?\.(?:so|pyd))")
_PLAIN_LIBRARY = re.compile(r"(?:^|/)lib[^./]*\.so$")


def module_names(paths: Iterable[str]) -> set[str]:
    """The dotted names of all modules and regular packages."""
    matches = filter(None, map(_MODULE_PATH.fullmatch, paths))
    stems = (found[1] for found in matches if not _PLAIN_LIBRARY.search(found[0]))
    return {stem.removesuffix("/__init__").replace("/", ".") for stem in stems}


def top_level_imports(paths: Iterable[str]) -> list[str]:
    """What a user would import first. Under a namespace, that is the outermost packages."""
    paths = list(paths)
    packages = module_names(path for path in paths if "/__init__." in path)
    names = {name.partition(".")[0] for name in module_names(paths)}
    for package in packages:
        parts = package.split(".")
        if not any(".".join(parts[:length]) in packages for length in range(1, len(parts))):
            names.add(package)
    return sorted(
        name
        for name in names
        if all(part.isidentifier() and part not in ("test", "tests") for part in name.split("."))
        and not name.startswith("__")
    )
