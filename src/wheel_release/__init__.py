"""Take Python wheels from a git tag to an index."""
