"""A site on a git branch, such as that of GitHub Pages.

The work is done in a scratch copy of the remote's tip, which has a git index file of its own. So a
commit holds only that work, and a run that is killed leaves the user's checkout as it was.
"""

import random
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

from wheel_release.core import activity
from wheel_release.core.findings import Finding, ServiceError, StageError, UsageError, warning
from wheel_release.remotes import retries
from wheel_release.remotes.static_index.project import METADATA_SUFFIX
from wheel_release.remotes.stores.folder import FolderStore
from wheel_release.system import process
from wheel_release.system.process import Finished

_PUSH_ATTEMPTS = 30
_LONGEST_PAUSE_SECONDS = 3
_NO_SUCH_REF = 2  # the exit code of `git ls-remote --exit-code`
_DEFAULT_IDENTITY = {"user.name": "wheel-release", "user.email": "wheel-release@localhost"}
_VERBATIM = ("core.autocrlf=false", "core.eol=lf", "core.safecrlf=false")
_PRIVATE_INDEX = ("core.sparseCheckout=false", "core.fsmonitor=false", "core.splitIndex=false")
_LOST_RACE = re.compile(r"cannot lock ref|failed to update ref|incorrect old value")
_REFUSED = re.compile(
    r"remote rejected|denied|Authentication failed|could not read (Username|Password)"
    r"|not found|does not appear to be a git repository|error: 40[134]",
    re.IGNORECASE,
)
_LINKED_NAME = re.compile(r"[\w.+!%-]+\.(?:whl|tar\.gz|zip)")


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def holding(cls, folder: Path) -> "Repository | None":
        folder = folder.resolve()
        roots = (place for place in (folder, *folder.parents) if (place / ".git").exists())
        root = next(roots, None)
        return cls(root) if root else None

    def run(
        self,
        *arguments: str,
        settings: tuple[str, ...] = (),
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        with_stderr: bool = True,
    ) -> Finished:
        # In a container the checkout often belongs to another user, which git refuses by default.
        all_settings = (f"safe.directory={self.root.as_posix()}", *settings)
        command = ["git", *(word for setting in all_settings for word in ("-c", setting))]
        env = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **(env or {})}
        return process.run(
            [*command, *arguments], cwd=cwd or self.root, env=env, with_stderr=with_stderr
        )

    def ask(self, *arguments: str) -> str:
        """Empty if git has no answer."""
        finished = self.run(*arguments, with_stderr=False)
        return finished.output.strip() if finished.ok else ""

    def path_of(self, folder: Path) -> str:
        return folder.resolve().relative_to(self.root).as_posix()

    def upstream(self) -> tuple[str, str]:
        """The remote and the ref that the checked-out branch is pushed to."""
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        if not ref:
            message = "This checkout is not on a branch. Check out the site's branch, as by `ref:`."
            raise UsageError("push-no-branch", message, self.root)
        name = ref.removeprefix("refs/heads/")
        remote = self.ask("config", f"branch.{name}.remote") or "origin"
        if not self.ask("config", f"remote.{remote}.url"):
            message = f"This checkout has no remote named {remote}. Add it with `git remote add`."
            raise UsageError("push-no-branch", message, self.root)
        # A branch made from origin/main tracks main, and git does not push it there either.
        return remote, ref

    def link_times(self, page: Path, revision: str, since: datetime) -> dict[str, datetime] | None:
        """When each file's name first stood in a page. None if git does not have the page.

        Only the side of `since` that a time lies on is sure. A name is left out if it is not.
        """
        path = self.path_of(page)
        if not self.ask("ls-tree", revision, "--", path):
            return None
        self._deepen(revision, since)
        cut_off = self._cut_off_commits(revision, since)
        log = ("log", "--format=%x01%H %ct", "--first-parent", "--diff-merges=first-parent")
        patch = ("--patch", "--text", "--unified=0", "--no-color", "--no-ext-diff")
        output = self.ask(*log, *patch, "--no-show-signature", revision, "--", path)
        times: dict[str, datetime] = {}
        for entry in output.split("\x01")[1:]:  # newest first
            header, *lines = entry.splitlines()
            commit, seconds = header.split()
            added = "\n".join(line for line in lines if line.startswith("+"))
            for name in map(unquote, _LINKED_NAME.findall(added)):
                if commit in cut_off:
                    times.pop(name, None)
                else:
                    times[name] = datetime.fromtimestamp(int(seconds), UTC)
        return times

    def _deepen(self, revision: str, since: datetime) -> None:
        """Fetches as much of a shallow checkout's history as reaches back to `since`."""
        depth = 32
        while cut_off := self._cut_off_commits(revision, since):
            activity.say("Fetching more of the site's history, to tell how old its files are")
            self.run("fetch", "--quiet", "--no-tags", f"--deepen={depth}")
            if self._cut_off_commits(revision, since) == cut_off:
                return
            depth *= 2

    def _cut_off_commits(self, revision: str, since: datetime) -> set[str]:
        """Commits after `since` whose parents a shallow checkout lacks."""
        if self.ask("rev-parse", "--is-shallow-repository") != "true":
            return set()
        oldest = self.ask("rev-list", "--max-parents=0", f"--since={since.isoformat()}", revision)
        return {commit for commit in oldest.split() if self._has_parent(commit)}

    def _has_parent(self, commit: str) -> bool:
        header = self.ask("cat-file", "commit", commit).partition("\n\n")[0]
        return "\nparent " in header


class Branch:
    def __init__(self, repository: Repository, folder: Path, git_dir: Path) -> None:
        self.repository = repository
        self.tip = ""  # what the scratch copy started from; empty on a branch with no commit
        self.warnings: list[Finding] = []
        self._remote, self._ref = repository.upstream()
        self._name = f"{self._remote}/{self._ref.removeprefix('refs/heads/')}"
        self._path = repository.path_of(folder)
        self._git_dir = git_dir
        self.scratch = git_dir / "wheel-release"
        self._tree = self.scratch / "tree"
        self._attempts = 0

    def store(self, folder: Path) -> FolderStore:
        """The scratch copy of a folder of the checkout, under that folder's name."""
        holder = Repository.holding(folder)
        if not holder or holder.root != self.repository.root:
            message = f"This is not in the checkout {self.repository.root}. Push it by itself."
            raise UsageError("push-no-checkout", message, folder)
        store = FolderStore(self._tree / self.repository.path_of(folder), record_hashes=False)
        original = FolderStore(folder, record_hashes=False)
        store.label, store.url = original.label, original.url
        return store

    def start(self) -> None:
        """A branch that the remote lacks starts from the checkout's."""
        self._start_from(
            self._fetch() or self.repository.ask("rev-parse", "-q", "--verify", "HEAD")
        )

    def push(self, message: str) -> bool:
        """False if another job pushed first. The scratch copy then holds the new tip."""
        commit = self._commit(message)
        if commit:
            pushed = self.repository.run("push", self._remote, f"{commit}:{self._ref}")
            if not pushed.ok and not self._arrived_anyway(commit, pushed):
                return False
            activity.say(f"Pushed {commit[:12]} to {self._name}")
        self._update_checkout(commit or self.tip)
        return True

    def _arrived_anyway(self, commit: str, failure: Finished) -> bool:
        self._attempts += 1
        time.sleep(random.uniform(0, min(0.1 * 2**self._attempts, _LONGEST_PAUSE_SECONDS)))
        tip = self._fetch()
        if tip and self.repository.run("merge-base", "--is-ancestor", commit, tip).ok:
            return True
        lost_race = tip not in ("", self.tip) or _LOST_RACE.search(failure.output)
        if not lost_race or self._attempts >= _PUSH_ATTEMPTS:
            raise self._remote_failure("push to", failure)
        activity.say(f"Another job pushed to {self._name} first. Starting again from its commit.")
        self._start_from(tip or self.tip)
        return False

    def _fetch(self) -> str:
        """The remote's tip. Empty if it has no such branch."""

        def attempt() -> str:
            fetched = self.repository.run("fetch", "--quiet", "--no-tags", self._remote, self._ref)
            if fetched.ok:
                return self.repository.ask("rev-parse", "FETCH_HEAD")
            listed = self.repository.run("ls-remote", "--exit-code", self._remote, self._ref)
            if listed.exit_code == _NO_SUCH_REF:
                return ""
            if _REFUSED.search(fetched.output):
                raise self._remote_failure("fetch", fetched)
            raise retries.TransientError(fetched.tail(2))

        return retries.with_retries(f"fetch {self._name}", attempt)

    def _start_from(self, tip: str) -> None:
        self.tip = tip
        shutil.rmtree(self.scratch, ignore_errors=True)
        (self._tree / self._path).mkdir(parents=True)
        if not tip:
            return
        self._in_scratch("read-tree", tip)
        if self.repository.ask("ls-tree", tip, "--", self._path):
            self._in_scratch("restore", "--worktree", "--", self._path)

    def _commit(self, message: str) -> str:
        """Empty if nothing has changed."""
        listing = ("ls-files", "-z", "--modified", "--others", "--", self._path)
        changed = sorted(set(filter(None, self._in_scratch(*listing).split("\0"))))
        if not changed:
            return ""
        names = self.scratch / "changed"
        names.write_text("\0".join(changed), encoding="utf-8")
        # Many a .gitignore names *.whl.
        self._in_scratch("add", "--force", f"--pathspec-from-file={names}", "--pathspec-file-nul")
        for name in changed:
            if name.endswith(METADATA_SUFFIX) and (self._tree / name).exists():
                self._add_verbatim(name)
        parent = ("-p", self.tip) if self.tip else ()
        tree = self._in_scratch("write-tree")
        return self._in_scratch(
            "commit-tree", *parent, "-m", message, tree, settings=self._author()
        )

    def _add_verbatim(self, name: str) -> None:
        """Installers check a metadata file's hash, so `text=auto` must not change its CRLF."""
        if b"\r" in (self._tree / name).read_bytes():
            blob = self._in_scratch("hash-object", "-w", "--no-filters", "--", name)
            self._in_scratch("update-index", "--cacheinfo", "100644", blob, name)

    def _author(self) -> tuple[str, ...]:
        unset = [key for key in _DEFAULT_IDENTITY if not self.repository.ask("config", key)]
        return tuple(f"{key}={_DEFAULT_IDENTITY[key]}" for key in unset)

    def _update_checkout(self, commit: str) -> None:
        if not commit:
            return
        forward = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore")
        merged = self.repository.run(*forward, commit, settings=self._author())
        if not merged.ok:
            message = (
                f"{self._name} is up to date, but this checkout has changes of its own that were "
                "not pushed, and was left as it was. Commit or stash them, then `git pull`."
            )
            self.warnings.append(warning("push-checkout-behind", message, self.repository.root))

    def _in_scratch(self, *arguments: str, settings: tuple[str, ...] = ()) -> str:
        env = {
            "GIT_DIR": str(self._git_dir),
            "GIT_WORK_TREE": str(self._tree),
            "GIT_INDEX_FILE": str(self.scratch / "index"),
            "GIT_LITERAL_PATHSPECS": "1",
        }
        settings = (*_VERBATIM, *_PRIVATE_INDEX, *settings)
        finished = self.repository.run(*arguments, settings=settings, env=env, cwd=self._tree)
        if not finished.ok:
            message = f"git {arguments[0]} failed: {finished.tail(4)}\nFix that, and run again."
            raise UsageError("git-failed", message, self.repository.root)
        return finished.output.rpartition("\n")[2]  # any warning comes first

    def _remote_failure(self, action: str, finished: Finished) -> StageError:
        cause = f"Cannot {action} {self._name}: {finished.tail(6)}\n"
        if _REFUSED.search(finished.output) and not _LOST_RACE.search(finished.output):
            remedy = (
                "Check that the job has `contents: write`, and that the branch's rules allow it."
            )
            return UsageError("push-refused", cause + remedy, self.repository.root)
        return ServiceError("push-failed", f"{cause}Run again.", self.repository.root)


def checkout_to_push(folder: Path) -> Repository:
    """Refuses a folder that cannot be pushed. It asks no server."""
    repository = Repository.holding(folder)
    remedy = "Check out the site's branch there first."
    if not repository:
        message = f"--push needs a git checkout, and this folder is in none. {remedy}"
        raise UsageError("push-no-checkout", message, folder)
    repository.upstream()
    path = repository.path_of(folder)
    if path != "." and repository.run("check-ignore", "--quiet", "--", f"{path}/").ok:
        message = f"The checkout {repository.root} ignores this folder. {remedy}"
        raise UsageError("push-no-checkout", message, folder)
    return repository


@contextmanager
def open_branch(folder: Path) -> Iterator[Branch]:
    from wheel_release.system import locks  # a job that writes to S3 need not wait for its library

    repository = checkout_to_push(folder)
    git_dir = Path(repository.ask("rev-parse", "--absolute-git-dir"))
    branch = Branch(repository, folder, git_dir)
    rival = f"another job that is pushing {repository.root}"
    with locks.held(git_dir / "wheel-release.lock", waiting_for=rival):
        try:
            branch.start()
            yield branch
        finally:
            shutil.rmtree(branch.scratch, ignore_errors=True)
