"""Stands for a build against one CUDA toolkit. It needs only a C compiler."""

import os

from setuptools import Extension, setup

variant = os.environ.get("VARIANT", "cpu")
macros = [("VARIANT", f'"{variant}"'), ("Py_LIMITED_API", "0x030A0000")]
setup(
    py_modules=[],
    ext_modules=[Extension("demo_cuda", ["demo.c"], define_macros=macros, py_limited_api=True)],
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
