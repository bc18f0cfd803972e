"""Joins the two packages that are released in lockstep with this one."""

from importlib.metadata import version

from demo_cuda import VARIANT
from demo_kernels import kernels

__all__ = ["VARIANT", "kernels"]
# A nightly's version is set on the built wheel, so a literal here would be left behind.
__version__ = version("demo")
