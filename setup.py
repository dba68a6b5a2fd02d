"""Builds the ternary ops with the package. Without a compiler the package is built all the same, and uses stock ops."""

import os
import runpy
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

NATIVE = Path("wayfinder", "runtime", "native")


class BuildOps(build_ext):
    def run(self) -> None:
        folder = NATIVE if self.inplace or self.editable_mode else self.build_lib / NATIVE
        folder.mkdir(parents=True, exist_ok=True)
        try:
            runpy.run_path(str(NATIVE / "build.py"))["build"](folder)
        except (OSError, subprocess.CalledProcessError) as error:
            if os.environ.get("CIBUILDWHEEL"):  # A published wheel must have them.
                raise
            self.warn(f"the ternary ops were not built, so the model will run on slower stock ops: {error}")


class PlatformWheel(bdist_wheel):
    """The library does not use Python's C API, so one wheel serves every Python on a platform."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(distclass=NativeDistribution, cmdclass={"build_ext": BuildOps, "bdist_wheel": PlatformWheel})
