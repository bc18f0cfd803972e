"""Write the files that follow from the stages' declarations."""

from pathlib import Path

from tools import action_files, findings_reference, stage_reference
from wheel_release import stages

ROOT = Path(__file__).resolve().parent.parent


def generated_files() -> dict[str, str]:
    """Each file's text, by its path from the root."""
    declared = {name: stages.load(name) for name in stages.SUMMARIES}
    files = {
        "action.yml": action_files.composite_action(declared["release"], at_root=True),
        "docs/reference/findings.md": findings_reference.page(),
        "docs/reference/stages.md": stage_reference.page(list(declared.values()), stages.ACTIONS),
    }
    for name in stages.ACTIONS:
        files[f"{name}/action.yml"] = action_files.docker_action(declared[name])
        files[f"actions/{name}/action.yml"] = action_files.composite_action(declared[name])
    return files


def main() -> None:
    for name, text in generated_files().items():
        path = ROOT / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
