"""Scripts for working on this repository. `dev.py` is the way in."""
