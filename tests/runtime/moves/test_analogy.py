"""Analogy against real Lean: the moves that it offers at a hole, and that they lead to proofs."""

import subprocess
from contextlib import closing

import pytest

from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.document import Document
from wayfinder.settings import Settings

# No other source of moves finds the claim that these proofs go through.
DEFINITIONS = """\
opaque up : Nat → Nat
opaque down : Nat → Nat
"""
MODEL = """\
theorem up_hits (stop : Nat) (h : ∀ n, up (n * n + 7) = stop) : ∃ m, 50 < m ∧ up m = stop := by
  refine ⟨8 * 8 + 7, by omega, ?_⟩
  exact h 8
"""
HOLE = "theorem down_hits (v : Nat) (h : ∀ n, down (n * n + 7) = v) : ∃ m, 50 < m ∧ down m = v := by sorry\n"
pytestmark = pytest.mark.usefixtures("toolchain")


def search(path, seconds=60, without=()):
    """The proof of the file's hole, and the borrowed moves that were tried."""
    settings = Settings(without=frozenset({"lemmas", *without}))
    with closing(Document(lean_file(path, settings), settings, path.read_text(encoding="utf-8"))) as document:
        (hole,) = document.load().elaboration.holes
        proof = document.search(hole, seconds).proof
        return proof, [each.move.text for each in document.searcher.searches[0].attempts if each.move.kind.borrowed]


@pytest.mark.parametrize("text", [MODEL + HOLE, HOLE + MODEL], ids=["above", "below"])
def test_a_proof_in_the_file_is_borrowed(write, text):
    assert "8 * 8 + 7" in search(write("A.lean", DEFINITIONS + text))[0]


def test_it_can_be_switched_off(write):
    assert search(write("A.lean", DEFINITIONS + MODEL + HOLE), 1, ["analogy"]) == (None, [])


def test_a_step_is_borrowed_for_a_goal_further_down(write):
    hole = HOLE.replace(": ∃ m, 50 < m ∧ down m = v", ": v ≤ v + 1 ∧ ∃ m, 50 < m ∧ down m = v")
    assert "8 * 8 + 7" in search(write("A.lean", DEFINITIONS + MODEL + hole))[0]


def test_names_are_carried_across_the_difference_between_the_statements(write):
    model = MODEL.replace("exact h 8", "show up 71 = stop\n  exact h 8")
    _, borrowed = search(write("A.lean", DEFINITIONS + model + HOLE))
    assert any("show down 71 = v" in move for move in borrowed)


def test_an_imported_module_lends_its_proofs(write, tmp_path):
    write("lakefile.toml", 'name = "P"\n[[lean_lib]]\nname = "P"\n')
    write("P.lean", DEFINITIONS + MODEL)
    subprocess.run(["lake", "build", "P"], cwd=tmp_path, check=True, capture_output=True)
    assert search(write("P/Top.lean", f"import P\n{HOLE}"))[0]


def test_a_proof_that_holds_a_search_is_not_borrowed(write):
    _, borrowed = search(write("A.lean", DEFINITIONS + MODEL.replace("exact h 8", "exact?") + HOLE), 1)
    assert not any("exact?" in move for move in borrowed)
