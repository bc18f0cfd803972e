"""Tags, and the files that state a project's version."""
