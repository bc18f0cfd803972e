"""A fault that is repeated in the metadata is one short finding."""

import pytest

from tests.support.cli import run
from tests.support.dists import make_sdist


@pytest.mark.parametrize("are_equal", [True, False])
@pytest.mark.parametrize(
    ("line", "finding"),
    [
        ("Classifier: Made :: Up{}", "pypi-classifier"),
        ("Classifier: Private :: Mine{}", "pypi-classifier"),
        ("Requires-Dist: lib{} @ https://example.org/lib.zip", "pypi-direct-dependency"),
        ("Requires-Dist: lib{} >=", "metadata-invalid"),
        ("Obsoletes-Dist: lib{} (1.0)", "pypi-requirement-invalid"),
        ("Project-URL: Label{number}, nowhere{}", "pypi-url"),
        ("License-File: LICENSE{}", "sdist-license-file-missing"),
    ],
)
def test_many_faults_of_one_sort_are_one_finding(tmp_path, line, finding, are_equal):
    headers = [line.format("" if are_equal else number, number=number) for number in range(200)]
    result = run("check-dist", make_sdist(tmp_path, headers=headers), code=1)
    assert result.ids() == [finding]
    assert len(result.message(finding)) < 1000
