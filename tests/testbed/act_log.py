"""What happened in a run, read from act's JSON log."""

import io
import json
import zipfile
from dataclasses import dataclass


@dataclass(frozen=True)
class Annotation:
    severity: str
    title: str
    message: str


class WorkflowRun:
    def __init__(self, exit_code, output, artifacts):
        self.exit_code = exit_code
        self._artifacts = artifacts
        self._entries = [
            json.loads(line) if line.startswith('{"') else {"msg": line}
            for line in output.splitlines()
        ]

    @property
    def log(self):
        return "\n".join(
            f"[{entry.get('job', 'act').strip()}] {entry['msg'].rstrip()}"
            for entry in self._entries
        )

    @property
    def jobs(self):
        """The results of each job that started, by id: one for each leg of its matrix."""
        results = {}
        for entry in self._entries:
            if entry.get("jobResult") not in (None, "skipped"):
                results.setdefault(entry["jobID"], []).append(entry["jobResult"])
        return results

    @property
    def succeeded(self):
        """act exits with 0 even when it finds nothing to run."""
        return self.exit_code == 0 and bool(self.jobs)

    def outputs(self, step_id, *, job=None):
        return {
            entry["name"]: entry["arg"]
            for entry in self._commands("set-output")
            if entry["stepID"] == [step_id] and job in (None, entry["jobID"])
        }

    @property
    def summaries(self):
        # act repeats those of composite actions.
        return list(dict.fromkeys(entry["content"] for entry in self._commands("summary")))

    @property
    def annotations(self):
        return [
            Annotation(entry["command"], entry["kvPairs"].get("title", ""), entry["arg"])
            for entry in self._commands("error", "warning", "notice")
        ]

    @property
    def artifacts(self):
        """Each artifact as a `ZipFile`, by name."""
        return {name: zipfile.ZipFile(io.BytesIO(data)) for name, data in self._artifacts.items()}

    def _commands(self, *names):
        return [entry for entry in self._entries if entry.get("command") in names]
