"""Mathematics, through the command and past plain `lean`. `WAYFINDER_TEST_MATHLIB` is a LEAN_PATH that has Mathlib."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MATHLIB = os.environ.get("WAYFINDER_TEST_MATHLIB", "")


@pytest.mark.parametrize(
    "name", ["Numbers.lean", pytest.param("Reals.lean", marks=pytest.mark.skipif(not MATHLIB, reason="no Mathlib"))]
)
def test_every_hole_is_closed(wayfinder, write, toolchain, name):
    source = (HERE / name).read_text(encoding="utf-8")
    path, libraries = write(name, source), {"LEAN_PATH": MATHLIB}
    done = wayfinder("prove", path, "--write", "--json", "--no-cache", "--timeout", 120, env=libraries)
    holes = json.loads(done.stdout)["holes"]
    assert [hole["declaration"] for hole in holes if hole["status"] != "proved"] == []
    assert len(holes) == source.count("sorry")
    checked = subprocess.run([toolchain.program("lean"), path], capture_output=True, env=os.environ | libraries)
    assert checked.returncode == 0
    assert b"sorry" not in checked.stdout


def test_a_goal_of_another_kind_loads_no_solver(toolchain):
    script = (
        "import sys; from wayfinder import Prover; prover = Prover(timeout=1, jobs=1, no_cache=True);"
        "prover.prove_goal('∀ (p : List Bool → Prop) xs, p xs.reverse → p xs'); print('highspy' in sys.modules);"
        "prover.prove_goal('∀ a b : Int, 10 * a * b ≤ a * a + 25 * b * b'); print('highspy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.split() == ["False", "True"]
