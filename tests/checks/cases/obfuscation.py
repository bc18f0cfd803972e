"""Cases for `checks/rules/obfuscation.py`. The markers are split, since PyPI would refuse ours."""

from tests.checks.makers import Case, holding, sdist

CALL = "__pyarmor" + "__(__name__, __file__, b'PY000000')\n"
HOOK = "__pyarmor" + "_enter__()\n"
BEGIN, END = (f"---{word} PYE FILE---\n" for word in ("BEGIN", "END"))
PADDING = "# padding\n" * 200_000

# fmt: off
CASES = [
    Case("pypi-obfuscated-code", "PyArmor, which are in demo/core.py", holding({"demo/core.py": CALL})),
    Case("pypi-obfuscated-code", "demo/large.py", holding({"demo/large.py": PADDING + HOOK})),
    Case("pypi-obfuscated-code", "demo-1.2.0/tests/it.py", sdist(files={"tests/it.py": HOOK})),
    Case("pypi-obfuscated-code", "SourceDefender", holding({"demo/core.pye": BEGIN + END})),
]

SOUND = {
    "a document that quotes PyArmor": (holding({"demo/notes.txt": CALL}),),
    "code that only mentions PyArmor": (holding({"demo/pyarmor_runtime.py": "__pyarmor__ = None\n"}),),
    "half of SourceDefender's markers": (holding({"demo/core.pye": BEGIN}),),
}
# fmt: on
