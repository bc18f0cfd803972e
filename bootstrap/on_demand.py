"""Runs a stage, and installs a large library when the stage first imports it.

So no run installs boto3 or sigstore in vain, and nothing here needs to understand inputs.
"""

import importlib
import sys
from collections.abc import Collection
from importlib.machinery import ModuleSpec, PathFinder

from bootstrap.libraries import ON_DEMAND
from bootstrap.private_env import PrivateEnv, SetupError
from wheel_release import action
from wheel_release.core import activity
from wheel_release.core.findings import ServiceError


class InstallingFinder:
    """As the last finder, it is asked only for modules that are not installed."""

    def __init__(self, env: PrivateEnv, elsewhere: Collection[str]) -> None:
        self._env = env
        self._elsewhere = elsewhere

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in ON_DEMAND:
            return None
        activity.say(f"Installing {ON_DEMAND[name]}")
        try:
            self._env.install([ON_DEMAND[name]], elsewhere=self._elsewhere)
        except SetupError as failure:
            raise ServiceError("setup-failed", str(failure)) from failure
        importlib.invalidate_caches()
        return PathFinder.find_spec(name)


def run_stage(arguments: list[str], env: PrivateEnv, *, elsewhere: Collection[str] = ()) -> int:
    """`env` takes the new libraries. `elsewhere` names those that are on the path already."""
    if str(env.site_packages) not in sys.path:
        sys.path.append(str(env.site_packages))
    sys.meta_path.append(InstallingFinder(env, elsewhere))
    return action.main(arguments)
