"""python -m benchmarks [NAME ...] runs those benchmarks, or all, and prints Markdown tables."""

import pkgutil
import sys
from importlib import import_module

import benchmarks

MODULES = {
    found.name: import_module(f"benchmarks.{found.name}")
    for found in pkgutil.iter_modules(benchmarks.__path__)
    if found.name != "__main__"
}
NAMES = [name for name, module in MODULES.items() if hasattr(module, "main")]

for name in sys.argv[1:]:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name}. Name some of: {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    print(f"## {name}\n", flush=True)
    MODULES[name].main()
