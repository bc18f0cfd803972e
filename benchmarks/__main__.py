"""python -m benchmarks [NAME ...] runs those benchmarks, or all, and prints Markdown tables."""

import sys
from importlib import import_module

NAMES = ("checking", "rewriting", "transfer", "upload", "startup", "corpus")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {unknown.pop()}. Name some of: {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    print(f"## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").main()
