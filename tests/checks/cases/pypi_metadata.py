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
    Case("pypi-email", "too deeply", header(f"Author-email: {'(' * 5000}me@example.org")),
    Case("pypi-email", "too long", header(f"Author-email: {'a' * 300}@example.org")),
    Case("pypi-license-conflict", "License-Expression", header("License: MIT", "License-Expression: MIT")),
]
# fmt: on
