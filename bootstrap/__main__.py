"""What a composite action starts: `python -I bootstrap STAGE [LIBRARY ...]`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python has put this folder on the path, and the package is one level up.
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from bootstrap.composite import prepare_and_start

    sys.exit(prepare_and_start(*sys.argv[1:]))
