"""Windows Python under Wine."""

import os

UNDER_WINE = os.name == "nt" and "WINEPREFIX" in os.environ
