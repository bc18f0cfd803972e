"""Three nights under act. Gitea keeps the assets, and the project's own repository the pages."""

import re
import sys

import pytest
import yaml

from tests.examples.helpers import commit_example
from tests.publishing.installers import install
from tests.support.cli import run as wheel_release
from tests.support.dists import make_wheel
from tests.testbed.checkout import ROOT
from tests.testbed.processes import run

VARIANTS = ("cu129", "cu130")
EARLIER = [f"1.0.1.dev202501{day:02}0300" for day in range(1, 14)]
# Kills the stage that is pushing, as when a runner is lost.
KILLING_HOOK = """\
#!/bin/sh
pid=$PPID
while [ "$pid" -gt 1 ]; do
  grep -q publish-index "/proc/$pid/cmdline" && kill -9 "$pid" && break
  pid=$(awk '/^PPid:/ { print $2 }' "/proc/$pid/status")
done
exit 1
"""


class Project:
    def __init__(self, act, consumer, gitea, folder):
        self._act, self._gitea, self._folder = act, gitea, folder
        self._consumer = commit_example(consumer, "nightly")
        self._repository = gitea.new_repository()
        self.hook = consumer.folder / ".git/hooks/pre-receive"
        consumer.push_tag("v1.0.0")
        self._publish_earlier_nights()

    def _publish_earlier_nights(self):
        dist, site = self._folder / "earlier", self._folder / "pages"
        for version in EARLIER:
            make_wheel(dist / version, "demo", version)
            make_wheel(dist / version, "demo-kernels", version)
            for variant in VARIANTS:
                make_wheel(dist / version, "demo-cuda", f"{version}+{variant}")
        layout = ("--to", site / "nightly/{local}", "--subdir=.")
        for version in EARLIER:
            wheel_release("publish-index", dist / version, *layout)
        type(self._consumer)(site).commit().git("push", self._consumer.folder, "HEAD:gh-pages")

    def commit_on(self, day, monkeypatch):
        """Gitea gets the commit too, since the release's tag is made there."""
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2025-02-{day:02}T01:00:00Z")
        self._consumer.commit()
        server = self._gitea.api_url.removesuffix("/api/v1")
        header = f"http.extraHeader=Authorization: token {self._gitea.token}"
        address = f"{server}/{self._repository}.git"
        self._consumer.git("-c", header, "push", address, "HEAD:refs/heads/nights")
        return f"1.0.1.dev202502{day:02}0100"

    def night(self):
        return self._act.run(
            self._consumer,
            self._consumer.dispatch({}),
            secrets={"GITHUB_TOKEN": self._gitea.token},
            env={"GITHUB_API_URL": self._gitea.api_url, "GITHUB_REPOSITORY": self._repository},
        )

    def releases(self):
        listed = self._gitea.api("GET", f"/repos/{self._repository}/releases")
        return {each["tag_name"]: (each["prerelease"], len(each["assets"])) for each in listed}

    def pages_commit(self):
        return self._consumer.git("rev-parse", "gh-pages")

    def site(self):
        site = self._folder / "served"
        run("git", "clone", "--quiet", "--branch=gh-pages", self._consumer.folder, site)
        return site


def listed_versions(page):
    return sorted(set(re.findall(r">\w+-([\w.]+)[+-][^<]*\.whl</a>", page.read_text("utf-8"))))


@pytest.mark.slow
def test_three_nights(act, consumer, gitea, serve_folder, tmp_path, monkeypatch):
    project = Project(act, consumer, gitea, tmp_path)

    def succeed():
        night = project.night()
        assert night.succeeded, night.log
        assert [note for note in night.annotations if note.severity == "warning"] == []

    nights = [project.commit_on(1, monkeypatch)]
    succeed()

    nights.append(project.commit_on(2, monkeypatch))
    succeed()
    succeed()  # act builds in another folder each time, so the compiled wheels are replaced
    after_two_nights = project.pages_commit()

    nights.append(project.commit_on(3, monkeypatch))
    project.hook.write_text(KILLING_HOOK)
    project.hook.chmod(0o755)
    killed = project.night()
    assert killed.jobs["publish"] == ["failure"], killed.log
    assert "exit status 137" in killed.log or "signal: killed" in killed.log
    assert (len(project.releases()), project.pages_commit()) == (3, after_two_nights)
    project.hook.unlink()
    succeed()

    assert project.releases() == {f"v{version}": (True, 4) for version in nights}
    site = project.site()
    for page in ("demo", "demo-kernels", "cu129/demo-cuda", "cu130/demo-cuda"):
        assert listed_versions(site / "nightly" / page / "index.html") == EARLIER[2:] + nights
    assert list(site.rglob(f"*{EARLIER[1]}*")) == []
    index = f"{serve_folder(site).rstrip('/')}/nightly/"
    for installer, pre in (("pip", "--pre"), ("uv", "--prerelease=allow")):
        for variant in VARIANTS:
            target = tmp_path / installer / variant
            extra = ("--extra-index-url", f"{index}{variant}/")
            assert install(installer, index, "demo", target, pre, *extra) == [
                f"demo-{nights[-1]}",
                f"demo_cuda-{nights[-1]}+{variant}",
                f"demo_kernels-{nights[-1]}",
            ]
            code = "import demo; print(demo.VARIANT, len(demo.kernels()))"
            assert run(sys.executable, "-c", code, cwd=target) == f"{variant} 1"
    again = ("--no-deps", "--pre")
    rebuilt = f"demo-cuda=={nights[1]}"
    assert install("pip", f"{index}cu129/", rebuilt, tmp_path / "rebuilt", *again)


def test_no_step_is_a_script():
    jobs = yaml.safe_load((ROOT / "examples/nightly/.github/workflows/nightly.yml").read_bytes())[
        "jobs"
    ]
    assert [step for job in jobs.values() for step in job["steps"] if "run" in step] == []
