"""Everything that prints, or that knows the runner's files."""
