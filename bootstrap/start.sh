#!/usr/bin/env bash
# Start a composite action's stage, on the Python that was found or else the one that was fetched.
set -euo pipefail

# setup-python's builds look for libpython under /opt/hostedtoolcache, which only hosted runners have.
if [[ -z "$FOUND_PYTHON" && "$OSTYPE" == linux* ]]; then
  export WHEEL_RELEASE_PYTHON_LIB="${FETCHED_PYTHON%/bin/*}/lib"
  export LD_LIBRARY_PATH="$WHEEL_RELEASE_PYTHON_LIB${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
exec "${FOUND_PYTHON:-$FETCHED_PYTHON}" -I "$(dirname "${BASH_SOURCE[0]}")" "$@"
