"""The files that state a project's version."""
