"""What all tests share: one Lean, and one cache, so that the worker is built once."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from wayfinder.folders import cache_root
from wayfinder.runtime.project.install import pinned_toolchain
from wayfinder.runtime.project.toolchain import find_toolchain

REPOSITORY = Path(__file__).parents[1]

# Beside the user's own cache and not in it, and kept between runs: everything in it is keyed by what it depends on.
os.environ["WAYFINDER_CACHE"] = os.environ.setdefault("WAYFINDER_TEST_CACHE", f"{cache_root()}-tests")


@pytest.fixture(scope="session")
def toolchain():
    """The pinned Lean, installed if need be. From then on it is also the `lean` on PATH."""
    other = os.environ.get("WAYFINDER_TEST_LEAN")  # such as leanprover/lean4:v4.34.0
    found = find_toolchain(offline=False, wanted=other) if other else pinned_toolchain()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(found.root / "bin"), prepend=os.pathsep)
        for variable in ("LEAN_PATH", "LEAN_SRC_PATH", "ELAN_TOOLCHAIN"):
            patch.delenv(variable, raising=False)
        yield found


@pytest.fixture
def write(tmp_path):
    """`write(name, text)` makes a file under `tmp_path`, byte for byte, and returns its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture(scope="session")
def wayfinder(toolchain):
    """`wayfinder(*arguments, cwd=, env=, input=)` runs the command as a user would, and forbids a traceback."""

    def run(*arguments, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "wayfinder", *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": str(REPOSITORY), **(env or {})},
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def git():
    """`git(folder, *arguments)` runs git there. `git(folder, commit=True)` commits all, after `git init`."""

    def run(folder, *arguments, commit=False):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        steps = [["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Test"]] if commit else [arguments]
        for step in steps:
            done = subprocess.run(["git", *settings, *step], cwd=folder, check=True, stdout=subprocess.PIPE)
        return done.stdout.decode()

    return run
