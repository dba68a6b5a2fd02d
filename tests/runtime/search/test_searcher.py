"""The search against real Lean. Each proof that it finds must pass the final check."""

import re

import pytest

from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.search.finding import Refusals
from wayfinder.runtime.verify.verifier import Verifier
from wayfinder.settings import Settings

SOURCE = """\
import Lean.Elab.Tactic.Try
inductive Tree | leaf | node (left right : Tree)
def Tree.flip : Tree → Tree | leaf => leaf | node l r => node r.flip l.flip
theorem by_induction (t : Tree) : t.flip.flip = t := by sorry
theorem by_a_witness (a b : Int) (h : a < b) : ∃ c, a + c = b ∧ 0 < c := by sorry
theorem by_extensionality (f : Nat → Nat) (h : ∀ n, f n = n + 0) : f = id := by sorry
theorem by_two_proofs (t : Tree) (n : Nat) (h : 2 < n) : n ≠ 1 ∧ t = t := by constructor <;> sorry
opaque size : Tree → Nat
namespace Deep
private theorem size_flip (t : Tree) (h : ∀ t, size t = 0) : size t.flip = 0 := h _
end Deep
theorem by_the_library (xs ys : List Nat) (h : xs.Perm ys) : xs.sum = ys.sum := by sorry
def checked (f : Nat → Except String Nat) : List Nat → Except String (List Nat)
  | [] => pure []
  | x :: xs => do return (← f x) :: (← checked f xs)
theorem by_a_monad (f xs ys) (h : checked f xs = .ok ys) : ys.length = xs.length := by sorry
theorem vacuous (n : Nat) (h : n < 2) (k : 3 < n) : size .leaf = n := by sorry
theorem untrue (xs ys : List Nat) : xs ++ ys = ys ++ xs := by sorry
section
variable (n : Nat) (positive : 0 < n)
def first : Fin n := ⟨0, by sorry⟩
end
theorem unknowable : size .leaf = 3 := by sorry
@[irreducible] def Sealed (_ : Nat) : Prop := True
macro "unseal_it" : tactic => `(tactic| (delta Sealed; trivial))
register_try?_tactic unseal_it
theorem by_the_project : Sealed 3 := by sorry
"""
PROVABLE = re.findall(r"theorem (by_\w+)", SOURCE)


@pytest.fixture(scope="module", params=[(), ("model",)], ids=["model", "fixed order"])
def loaded(request, toolchain, tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "Holes.lean"
    path.write_bytes(SOURCE.encode())
    settings = Settings(without=frozenset(request.param))
    document = Document(lean_file(path, settings), settings, SOURCE)
    elaboration = document.load().elaboration
    assert elaboration.errors == ()
    holes = {hole.declaration: hole for hole in elaboration.holes}
    yield document.searcher, holes, Verifier(document.backend, SOURCE, elaboration)
    document.close()


def test_found_proofs_pass_the_final_check_and_read_well(loaded):
    searcher, holes, verifier = loaded
    proofs = {holes[name]: searcher.prove(holes[name], 120).proof for name in PROVABLE}
    assert all(proofs.values()), proofs
    verdict = verifier.verify(proofs)
    assert (verdict.refused, verdict.writable.edits) == ({}, proofs)
    assert not any("✝" in proof or proof.count("\n") > 6 for proof in proofs.values()), proofs


def test_a_refused_proof_is_not_offered_again(loaded):
    searcher, holes, _ = loaded
    first = searcher.prove(holes["by_extensionality"], 120).proof
    assert searcher.prove(holes["by_extensionality"], 120, Refusals((first,))).proof not in (None, first)


def test_contradictory_hypotheses_get_a_remark(loaded):
    searcher, holes, _ = loaded
    assert "contradict" in searcher.prove(holes["vacuous"], 120).remark
    assert searcher.prove(holes["by_a_witness"], 120).remark is None


def test_a_false_goal_gets_a_counterexample(loaded):
    searcher, holes, _ = loaded
    finding = searcher.prove(holes["untrue"], 20)
    assert (finding.proof, finding.false) == (None, True)
    assert finding.reason.startswith("the goal is false for xs := [")


def test_a_goal_that_needs_a_section_variable_is_not_called_false(loaded):
    searcher, holes, _ = loaded
    finding = searcher.prove(holes["first"], 20)
    assert (finding.proof, finding.false) == (None, False)
    assert finding.reason.startswith("without the section's positive,")


def test_running_out_of_time_names_the_option(loaded):
    searcher, holes, _ = loaded
    finding = searcher.prove(holes["unknowable"], 0.001)
    assert (finding.proof, finding.false) == (None, False)
    assert "--timeout" in finding.reason
