import os
import platform
import shutil
import subprocess
import sys
import zipfile

import pytest

from wayfinder.runtime.native.build import LIBRARY_NAME, SOURCES

REPOSITORY = SOURCES.parents[2]
REPORT = "from wayfinder.runtime import native; print(native.kernel(), native.op_library() is not None)"


def installed(tmp_path, **environment):
    """Builds a wheel of this package alone, unpacks it, and returns what it says of its kernel."""
    source, left_out = tmp_path / "source", shutil.ignore_patterns(LIBRARY_NAME, "shipped", "__pycache__")
    shutil.copytree(REPOSITORY / "wayfinder", source / "wayfinder", ignore=left_out)
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md"):
        shutil.copy(REPOSITORY / name, source)
    command = [sys.executable, "-c", "from setuptools import build_meta; build_meta.build_wheel('..')"]
    subprocess.run(command, cwd=source, env=os.environ | environment, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*-py3-none-*.whl")
    assert platform.machine().lower() in wheel.name or "universal" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    assert (tmp_path / "site/wayfinder/runtime/native/vector.h").exists()
    return subprocess.check_output([sys.executable, "-c", REPORT], cwd=tmp_path / "site", text=True).split()


@pytest.fixture(autouse=True)
def _default_kernel(monkeypatch):
    monkeypatch.delenv("WAYFINDER_KERNEL", raising=False)


def test_a_wheel_has_the_library(tmp_path, native_kernels):
    assert installed(tmp_path) == [native_kernels[0], "True"]


def test_without_a_compiler_the_wheel_is_built_and_uses_stock_ops(tmp_path):
    assert installed(tmp_path, CC="no-such-compiler") == ["stock", "False"]
