"""The wheel, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
SCRIPT = """
import os, wayfinder
assert wayfinder.__file__.startswith(os.getcwd())
with wayfinder.Prover(offline=True, no_cache=True) as prover:
    assert prover.prove_goal("∀ xs : List Nat, xs.reverse.length = xs.length").status == "proved"
    assert prover.rank_premises("∀ n : Nat, n ≤ n * n") and prover.embed(["⊢ True"]).any()
"""


@pytest.mark.skipif(not shutil.which("strace"), reason="strace watches for connections")
def test_it_proves_a_goal_and_never_tries_to_connect(toolchain, tmp_path):
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "*.so", "__pycache__", "build", "runs")
    source = shutil.copytree(REPOSITORY, tmp_path / "source", ignore=ignored)
    build = [sys.executable, "-c", "import setuptools.build_meta as backend; backend.build_wheel('..')"]
    # The ops take long to compile, and have packaging tests of their own.
    subprocess.run(build, cwd=source, env={**os.environ, "CC": "none"}, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")

    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0", "PYTHONPATH": ""}
    watch = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=socket,connect", "--output", tmp_path / "calls"]
    subprocess.run([*watch, sys.executable, "-c", SCRIPT], cwd=tmp_path / "site", env=environment, check=True)
    calls = (tmp_path / "calls").read_text()
    assert "exited with 0" in calls and "AF_INET" not in calls
