"""Everything that prints, or that knows the runner's files."""

from wheel_release.reporting.reporter import Reporter

__all__ = ["Reporter"]
