"""`pantograph.jsonl` holds exchanges with a real Pantograph 0.3. Set WAYFINDER_PANTOGRAPH to record them again."""

import os
import shlex
import sys
from contextlib import closing
from pathlib import Path

import pytest

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.choose import open_backend
from wayfinder.runtime.lean.pantograph import VARIABLE, closed_statement
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.project.toolchain import VERSION
from wayfinder.runtime.verify.verifier import Verifier
from wayfinder.settings import Settings

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the launcher is a shell script")

SETTINGS = Settings(backend="pantograph")
TEXT = """\
namespace Lists
def twice (xs : List α) := xs ++ xs
theorem long {α : Type u} [Inhabited α] (xs : List α) : (twice xs).length = 2 * xs.length ∧ xs ⊆ xs := by
  cases xs with
  | nil => simp [twice]
  | cons => sorry
opaque f : Nat → Nat
@[simp] theorem itself (n : Nat) : f n = 7 := sorry
"""


@pytest.fixture
def launch(toolchain, write, monkeypatch):
    def open_with(*command):
        launcher = write("launcher", f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
        launcher.chmod(0o755)
        monkeypatch.setenv(VARIABLE, str(launcher))
        return closing(open_backend(lean_file(write("A.lean", TEXT), SETTINGS), SETTINGS))

    return open_with


def test_tactics_run_in_pantograph_and_pass_the_final_check(launch, toolchain):
    real = [os.environ[VARIABLE]] if VARIABLE in os.environ else []
    if toolchain.version != VERSION and not real:
        pytest.skip("the transcript has goals as another Lean prints them")
    here = Path(__file__).parent
    if real:
        (here / "pantograph.jsonl").unlink()
    with launch(sys.executable, here / "pantograph_stand_in.py", here / "pantograph.jsonl", *real) as backend:
        elaboration = backend.load(TEXT)
        long, itself = elaboration.holes
        (root,) = backend.states(long)
        assert backend.run(root, "constructor", 60, finishing=True).error
        left, right = backend.run(root, "constructor", 60).states
        assert left.goals[0].own == ("twice",)
        for failing in ("omega", "no_such (tactic", "exact List.Subset.refl _"):
            assert backend.run(left, failing, 60).error
        for state, tactic in ((right, "exact List.Subset.refl _"), (left, "simp [twice]\nomega")):
            outcome = backend.run(state, tactic, 60)
            assert (outcome.error, outcome.states) == (None, ())

        (root,) = backend.states(itself)
        assert backend.run(root, "simp", 60).error
        assert backend.run(root, "repeat (have := True.intro)", 0.05).error

        proof = "constructor\n            · simp [twice]; omega\n            · exact List.Subset.refl _"
        verdict = Verifier(backend, TEXT, elaboration).verify({long: proof, itself: "by exact itself n"})
        assert (list(verdict.writable.edits), list(verdict.refused)) == ([long], [itself])


def test_a_program_that_is_no_pantograph_is_named(launch):
    with launch("sh", "-c", "echo built for another Lean >&2") as backend:
        (state,) = backend.states(backend.load(TEXT).holes[1])
        with pytest.raises(WayfinderError, match=rf"(?s)built for another Lean.*{VARIABLE}"):
            backend.run(state, "simp", 60)


def test_a_missing_pantograph_is_named(toolchain, write, monkeypatch):
    monkeypatch.setenv(VARIABLE, "no-such-program")
    with pytest.raises(WayfinderError, match="no-such-program"):
        open_backend(lean_file(write("A.lean", ""), SETTINGS), SETTINGS)


def test_a_goal_is_stated_with_its_hidden_names_hidden_again():
    statement, names = closed_statement("n✝¹ n✝ : Nat\nz : Nat := n✝\n⊢ n✝¹ = z")
    assert statement == "∀ (n_1' : Nat), ∀ (n_' : Nat), let z : Nat := n_'; n_1' = z"
    assert names == ["_", "_", "z"]
