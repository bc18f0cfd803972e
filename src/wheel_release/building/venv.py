"""A throw-away virtual environment. It uses pip, so that the job's index settings apply."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from wheel_release.building.interpreter import Interpreter
from wheel_release.core.findings import ServiceError, UsageError
from wheel_release.system import process

# These would let other packages in, or send an install elsewhere.
_LEAKS = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON")
_PIP_WITH_PYTHON_OPTION = Version("22.3")
# An older pip knows neither manylinux_2_28 nor a file as a constraint. Python 3.10 brings a newer.
_PIP_THAT_SERVES = "pip>=21.1"
_INDEX_DOWN = re.compile(
    r"Retry\(total=0|Max retries exceeded|ReadTimeoutError|HTTP error (5\d\d|429)|too many 5\d\d"
)


class Environment:
    def __init__(self, interpreter: Interpreter, folder: Path, *, with_pip: bool = False) -> None:
        """The interpreter's own pip serves from outside if it can: adding one takes seconds."""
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
        with_pip = with_pip or interpreter.pip < _PIP_WITH_PYTHON_OPTION
        self._pip_host = self.python if with_pip else interpreter.path
        self._pip_options = [] if with_pip else ["--python", str(self.python)]
        venv = [str(interpreter.path), "-I", "-m", "venv", *([] if with_pip else ["--without-pip"])]
        made = process.run([*venv, folder], env=self.variables)
        if not made.ok:
            message = f"{interpreter} cannot make a virtual environment. On Debian and Ubuntu, "
            message += f"install python3-venv.\n{made.tail()}"
            raise UsageError("python-lacks-venv", message, interpreter.path)
        if with_pip and Version(interpreter.version) < Version("3.10"):
            self._renew_pip(interpreter)

    def _renew_pip(self, interpreter: Interpreter) -> None:
        if not (finished := self.install(["--quiet", _PIP_THAT_SERVES])).ok:
            message = f"{interpreter} brings a pip that is too old, and {_PIP_THAT_SERVES} cannot "
            message += f"be installed. Name a newer Python with --python.\n{finished.tail(4)}"
            raise UsageError("python-lacks-venv", message, interpreter.path)

    def install(self, arguments: Sequence[str | Path]) -> process.Finished:
        """Raises only when the index is at fault."""
        pip = [str(self._pip_host), "-I", "-m", "pip", *self._pip_options]
        install = ["install", "--no-input", "--no-compile", "--progress-bar", "off"]
        finished = process.run_logged([*pip, *install, *arguments], env=self.variables)
        if not finished.ok and _INDEX_DOWN.search(finished.output):
            message = f"pip could not reach its index. Run again.\n{finished.tail(4)}"
            raise ServiceError("install-index-unreachable", message)
        return finished

    def supported_tags(self) -> list[str]:
        """The best first, as the pip that will install sees them."""
        code = "from pip._vendor.packaging import tags; found = list(map(str, tags.sys_tags()))"
        return self._ask(self._pip_host, code)

    def site_folders(self) -> list[Path]:
        code = "import sysconfig; found = list(map(sysconfig.get_path, ['purelib', 'platlib']))"
        return list(map(Path, self._ask(self.python, code)))

    def _ask(self, python: Path, code: str) -> list[str]:
        """Through a file: an Intel Mac's tags are more than we keep of a program's output."""
        answer = self.folder / "answer.json"
        write = "import json, pathlib, sys; pathlib.Path(sys.argv[1]).write_text(json.dumps(found))"
        finished = process.run([python, "-I", "-c", f"{code}; {write}", answer], env=self.variables)
        if not finished.ok:
            message = f"This Python or its pip is broken. Name another.\n{finished.tail(4)}"
            raise UsageError("python-lacks-venv", message, python)
        return list(json.loads(answer.read_bytes()))
