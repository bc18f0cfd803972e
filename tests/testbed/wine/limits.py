"""The tests that are skipped under Wine, for a limit of that set-up and not of Windows."""

from fnmatch import fnmatchcase

# Each reason, with patterns for the ids of its tests.
LIMITS = {
    "Wine cannot run bash": ["*::test_a_tool_python_that_does_not_exist_is_refused"],
    "pip is slow under Wine, and other tests start the composite actions": [
        "*/test_composite.py::*_with_only_the_libraries_it_declares*",
        "*/test_composite.py::test_a_failed_install_*",
        "*/test_composite.py::test_the_jobs_python_and_pip_settings_*",
    ],
    "uv resolves for every platform alike, and is slow under Wine": [
        "*::test_lock_has_wheels_for_the_hosted_runners*"
    ],
}


def reason_to_skip(test_id):
    for reason, patterns in LIMITS.items():
        if any(fnmatchcase(test_id, pattern) for pattern in patterns):
            return reason
    return None
