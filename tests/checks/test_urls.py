from hypothesis import given
from hypothesis import strategies as st

from wheel_release.checks.rules.pypi_metadata import PLAIN_URL, is_valid_url


@given(st.from_regex(PLAIN_URL, fullmatch=True))
def test_a_url_that_skips_pypis_validator_would_have_passed_it(url):
    assert is_valid_url(url)
