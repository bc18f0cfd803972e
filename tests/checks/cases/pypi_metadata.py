"""Cases for `checks/rules/pypi_metadata.py`."""

from tests.checks.makers import Case, header, wheel

# fmt: off
CASES = [
    Case("pypi-metadata-version", "2.0", wheel(dist_info={"METADATA": "Metadata-Version: 2.0\nName: demo\nVersion: 1.2.0\n"}), also=("metadata-invalid", "description-missing", "description-type-missing")),
    Case("pypi-summary-too-long", "513", header(f"Summary: {'x' * 513}")),
    Case("pypi-direct-dependency", "lib @ https", header("Requires-Dist: lib @ https://example.org/lib.zip ; extra == 'x'")),
    Case("pypi-classifier", "Made :: Up", header("Classifier: Made :: Up")),
    Case("pypi-classifier", "Ukrainian", header("Classifier: Natural Language :: Ukranian")),
    Case("pypi-classifier", "keep the project off PyPI", header("Classifier: Private :: Do Not Upload")),
    Case("pypi-url", "32 characters", header(f"Project-URL: {'x' * 33}, https://example.org")),
    Case("pypi-url", "'example.org'", header("Home-page: example.org")),
    Case("pypi-email", "me@nowhere", header("Author-email: Me <me@nowhere>")),
    Case("pypi-email", "too deeply", header(f"Author-email: {'(' * 5000}{')' * 5000}me@example.org")),
    Case("pypi-email", "too long", header(f"Author-email: {'a' * 300}@example.org")),
    Case("pypi-license-conflict", "License-Expression", header("License: MIT", "License-Expression: MIT")),
    Case("pypi-url", "%5B", header("Project-URL: Issues, https://example.org/issues?labels[]=bug")),
    Case("pypi-url", "a[1]", header("Home-page: https://example.org/a[1]")),
    Case("pypi-url", "''", header("Project-URL: Docs,")),
    Case("pypi-requirement-invalid", "'foo (1.0)'", header("Obsoletes-Dist: foo (1.0)")),
    Case("pypi-requirement-invalid", "'foo 1.0'", header("Provides-Dist: foo 1.0")),
    Case("pypi-dynamic-field", "Dynamic: dynamic", header("Dynamic: Dynamic")),
    Case("pypi-classifier", "'UNKNOWN'", header("Classifier: UNKNOWN", "Classifier: Typing :: Typed")),
]

SOUND = {
    "an address that PyPI cannot parse, and so skips": (header("Author-email: me [at] example.com"),),
    "a bad second address": (header("Author-email: me@example.org, you@nowhere"),),
    "an UNKNOWN classifier": (header("Classifier: UNKNOWN"),),
    "an UNKNOWN licence beside an expression": (header("License: UNKNOWN", "License-Expression: MIT"),),
    "other UNKNOWN fields": (header("Home-page: UNKNOWN", "Author-email: UNKNOWN", "Obsoletes-Dist: UNKNOWN"),),
    "a home page with no host": (header("Home-page: https://"),),
    "brackets around a host, or encoded": (header("Home-page: https://[2001:db8::1]/?labels%5B%5D=bug"),),
    "an obsoleted version range": (header("Obsoletes-Dist: foo (<1.0)"),),
    "a dynamic field": (header("Dynamic: Classifier"),),
}
# fmt: on
