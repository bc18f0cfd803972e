"""A throw-away virtual environment. It uses pip, so that the job's index settings apply."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wheel_release import process
from wheel_release.environments.interpreter import Interpreter
from wheel_release.findings import ServiceError, UsageError

# These would let other packages in, or send an install elsewhere.
_LEAKS = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON")
_INDEX_DOWN = re.compile(
    r"Retry\(total=0|Max retries exceeded|ReadTimeoutError|HTTP error (5\d\d|429)|too many 5\d\d"
)


class Environment:
    def __init__(self, interpreter: Interpreter, folder: Path) -> None:
        self.folder = folder
        scripts = folder / ("Scripts" if os.name == "nt" else "bin")
        self.python = scripts / ("python.exe" if os.name == "nt" else "python")
        self.variables: dict[str, str | None] = {
            **dict.fromkeys(_LEAKS),
            "PATH": os.pathsep.join([str(scripts), os.environ.get("PATH", os.defpath)]),
            "VIRTUAL_ENV": str(folder),
            "PIP_USER": "0",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PYTHONUNBUFFERED": "1",
        }
        made = process.run([interpreter.path, "-I", "-m", "venv", folder], env=self.variables)
        if not made.ok:
            message = f"{interpreter} cannot make a virtual environment. On Debian and Ubuntu, "
            message += f"install python3-venv.\n{made.tail()}"
            raise UsageError("python-lacks-venv", message, interpreter.path)

    def install(self, arguments: Sequence[str | Path]) -> process.Finished:
        """Raises only when the index is at fault."""
        pip = [str(self.python), "-I", "-m", "pip", "install", "--no-input", "--no-compile"]
        command: process.Command = [*pip, "--progress-bar", "off", *arguments]
        finished = process.run_logged(command, env=self.variables)
        if not finished.ok and _INDEX_DOWN.search(finished.output):
            message = f"pip could not reach its index. Run again.\n{finished.tail(4)}"
            raise ServiceError("install-index-unreachable", message)
        return finished

    def evaluate(self, imports: str, expression: str) -> Any:
        """The JSON value of an expression in the environment's Python."""
        code = f"import json; {imports}; print(json.dumps({expression}))"
        finished = process.run(
            [self.python, "-I", "-c", code], env=self.variables, with_stderr=False
        )
        return json.loads(finished.tail(1))
