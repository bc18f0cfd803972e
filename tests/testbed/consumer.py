"""A repository that uses the actions, and the events that start its workflows."""

import shutil
from dataclasses import dataclass

from tests.testbed.processes import run


@dataclass(frozen=True)
class Event:
    name: str
    payload: dict


class Consumer:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        local_submodules = ("-c", "protocol.file.allow=always")
        return run("git", *author, *local_submodules, *arguments, cwd=self.folder)

    def commit(self, files=None, *, copy_of=None):
        """Commit a copy of a folder, then these texts, keyed by path."""
        if copy_of:
            shutil.copytree(copy_of, self.folder, dirs_exist_ok=True)
        for name, text in (files or {}).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--no-gpg-sign", "--message=Change")
        return self

    def push_tag(self, tag):
        self.git("tag", "--force", "--no-sign", tag)
        return Event("push", {"ref": f"refs/tags/{tag}"})

    def dispatch(self, inputs):
        return Event("workflow_dispatch", {"ref": "refs/heads/main", "inputs": inputs})

    def pull_request(self):
        self.git("update-ref", "refs/pull/1/merge", "HEAD")
        branches = {"head": {"ref": "topic"}, "base": {"ref": "main"}}
        return Event("pull_request", {"number": 1, "pull_request": {"number": 1, **branches}})
