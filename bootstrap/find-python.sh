#!/usr/bin/env bash
# Set the step output `python` to an interpreter that can run the tool, or leave it unset, in which
# case the action fetches one. TOOL_PYTHON, when not empty, is the only one considered.
set -euo pipefail

probe="$(dirname "${BASH_SOURCE[0]}")/probe_python.py"
remembered="$RUNNER_TEMP/wheel-release-python"

choose() {
  local found
  found=$("$1" -I "$probe" "${@:2}" 2>/dev/null) || return 1
  printf 'python=%s\n' "$found" >>"$GITHUB_OUTPUT"
  printf '%s' "$found" >"$remembered"
}

if [[ -n "${TOOL_PYTHON:-}" ]]; then
  choose "$TOOL_PYTHON" && exit 0
  echo "::error title=tool-python::tool-python must name Python 3.11 or newer, with pip and venv." \
    "Correct it, or leave it out to have one found."
  exit 2
fi

# The job's first choice comes first, so that a later setup-python step causes no second install.
candidates=(
  "$(cat "$remembered" 2>/dev/null || true)"
  python python3 python3.{15,14,13,12,11}
  /opt/python/cp3{15,14,13,12,11}-*/bin/python
  "${RUNNER_TOOL_CACHE:-}"/Python/3.{15,14,13,12,11}.*/*/{bin/python,python.exe}
)
for candidate in "${candidates[@]}"; do
  choose "$candidate" --locked && exit 0
done
echo "No suitable Python is installed, so one will be fetched. To use your own, set tool-python."
