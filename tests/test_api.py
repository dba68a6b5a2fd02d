import subprocess
import sys

import numpy as np
import psutil
import pytest

from wayfinder import Prover, WayfinderError


@pytest.fixture(scope="module")
def prover(toolchain, tmp_path_factory):
    with Prover(tmp_path_factory.mktemp("api"), offline=True, jobs=1) as prover:
        yield prover


def children():
    return {child.pid for child in psutil.Process().children(recursive=True)}


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, wayfinder.cli.prove; print(*{'numpy', 'onnxruntime', 'rich', 'torch'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_goals_are_proved_by_one_warm_lean(prover):
    others = children()
    assert prover.prove_goal("∀ a b : Nat, a + b = b + a").status == "proved"
    lean = children() - others
    assert prover.prove_goal("∀ xs : List α, xs ++ [] = xs -- a remark").proof
    printed = "case step\nα : Type\ninst✝ : BEq α\na b : α\nh :\n  a == b\n⊢ (a == b) = true"
    assert prover.prove_goal(printed).status == "proved"
    false = prover.prove_goal("∀ n : Nat, n < 3")
    assert (false.status, false.false, false.proof) == ("open", True, None)
    assert children() - others == lean and len(lean) == 1
    prover.close()
    assert not children() & lean


def test_lean_stays_warm_after_a_cached_proof(prover):
    prover.prove_goal("∀ a : Nat, a ≤ a + 7")
    prover.close()
    assert prover.prove_goal("∀ a : Nat, a ≤ a + 7").seconds == 0
    lean = children()
    assert prover.prove_goal("∀ a : Nat, a ≤ a + 8").proof
    assert children() == lean


@pytest.mark.parametrize("goal", ["1 +", "misspelt = misspelt", "Nat", "False) := by exact?\ntheorem b : (True"])
def test_what_is_no_proposition_is_an_error(prover, goal):
    with pytest.raises(WayfinderError, match="goal"):
        prover.prove_goal(goal)


def test_unsaved_text(prover):
    report = prover.prove_text("example : 1 = 1 := sorry\nexample : 2 = 2 := by sorry\n", line=2)
    assert [(hole.line, hole.status) for hole in report.holes] == [(2, "proved")]
    assert report.changes[0].after.count(b"sorry") == 1 and not report.changes[0].path.exists()


def test_premises(prover):
    premises = prover.rank_premises("∀ (xs ys : List Nat), (xs ++ ys).reverse = ys.reverse ++ xs.reverse", limit=8)
    assert len(premises) == 8 and "List.reverse_append" in [premise.full_name for premise in premises]


def test_embeddings(prover):
    rows = prover.embed(["n : Nat\n⊢ n + 0 = n", "⊢ [1] ≠ []", "[1] ≠ []"])
    assert rows.dtype == np.float32 and np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-4)
    assert (rows[1] == rows[2]).all() and (rows[0] != rows[1]).any()
    assert prover.embed([]).shape == (0, rows.shape[1])


def test_a_wrong_option_is_named():
    with pytest.raises(WayfinderError, match="timeout"):
        Prover(timeout=-1)
