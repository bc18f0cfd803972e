"""The tests that are left out under Wine, for a limit of that set-up and not of Windows."""

from fnmatch import fnmatchcase

# Each reason, with patterns for the ids of its tests.
LIMITS = {
    "Wine cannot run bash": ["*::test_a_tool_python_that_does_not_exist_is_refused"],
}
# Starting pip, uv or a back end takes many seconds under Wine. These run only with `-m slow`,
# while others of each kind always run.
SLOW = [
    "*/test_composite.py::*_with_only_the_libraries_it_declares*",
    "*/test_composite.py::test_a_failed_install_*",
    "*/test_composite.py::test_a_whole_release_*",
    "*/test_composite.py::test_the_jobs_python_and_pip_settings_*",
    "*/test_cubin.py::*",
    "*/test_inputs.py::test_a_stage_loads_only_light_libraries*",
    "*/test_locks.py::test_lock_has_wheels_for_the_hosted_runners*",
    "*/building/test_release.py::test_a_*",
    "*/test_smoke_test.py::test_a_dependency_*",
    "*/test_smoke_test.py::test_an_index_*",
    "*/test_smoke_test.py::test_an_sdist_that_builds_*",
]


def reason_to_skip(test_id):
    for reason, patterns in LIMITS.items():
        if _matches(test_id, patterns):
            return reason
    return None


def is_slow(test_id):
    return _matches(test_id, SLOW)


def _matches(test_id, patterns):
    return any(fnmatchcase(test_id, pattern) for pattern in patterns)
