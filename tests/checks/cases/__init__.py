"""Every module here is found without being listed.

Its `CASES` are input that fires a rule: the finding, what its message names, and how to make it.
Its `SOUND` are look-alikes that must get no finding: what they are, their maker, and arguments.
"""

import pkgutil
from importlib import import_module

_MODULES = [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
CASES = [case for module in _MODULES for case in module.CASES]
SOUND = {name: made for module in _MODULES for name, made in getattr(module, "SOUND", {}).items()}
