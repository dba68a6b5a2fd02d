from contextlib import closing
from dataclasses import replace

import pytest

from wayfinder.runtime.inference.guide import load_guide
from wayfinder.runtime.lean.choose import open_backend
from wayfinder.runtime.premises.selector import Premises
from wayfinder.runtime.project.files import lean_file
from wayfinder.settings import Settings

TEXT = """\
namespace Demo
def double (n : Nat) := n + n
private theorem double_eq (n : Nat) : double n = 2 * n := by simp [double, Nat.two_mul]
@[simp] theorem double_zero : double 0 = 0 := rfl
@[deprecated double_eq (since := "today")] theorem double_old (n : Nat) : double n = 2 * n := double_eq n
theorem double_pos {n : Nat} (h : 0 < n) : 0 < double n := Nat.add_pos_left h n
theorem double_le_left (a b : Nat) : double a ≤ double (a + b) := by
  rw [double_eq, double_eq]; exact Nat.mul_le_mul_left 2 (Nat.le_add_right a b)
instance : Std.Commutative (double · + double ·) := ⟨fun _ _ => Nat.add_comm ..⟩
theorem double_le_right (a b : Nat) : double b ≤ double (a + b) := by sorry
theorem pos (n : Nat) (big : 0 < n) (same : double n = 4) : 0 < double n := by sorry
theorem double_later : double 1 = 2 := rfl
open List in
theorem lengths (l m : List Nat) (h : l.Perm m) : l.reverse.length = m.length := by sorry
end Demo
example (a b : Nat) (h : a ∣ b) (positive : 0 < b) : a ≤ b := by sorry
theorem from_witness (p : Nat → Prop) (w : Subtype p) : ∃ n, p n := ⟨w, w.2⟩
theorem some_odd : ∃ n : Nat, n % 2 = 1 := by sorry
"""


class Mute:
    """A backend that has no extras."""

    def ask(self, *_, **__):
        return None


@pytest.fixture(scope="module")
def loaded(toolchain, tmp_path_factory):
    path = tmp_path_factory.mktemp("premises") / "Demo.lean"
    path.write_text(TEXT, encoding="utf-8")
    file = lean_file(path, Settings(offline=True))
    with closing(open_backend(file, Settings(offline=True))) as backend:
        elaboration = backend.load(TEXT)
        assert not elaboration.errors
        yield file, backend, elaboration


@pytest.fixture(scope="module")
def states(loaded):
    _, backend, elaboration = loaded
    return {hole.declaration: backend.states(hole)[0] for hole in elaboration.holes}


@pytest.fixture
def premises(loaded):
    def premises(*without, text_only=False):
        file, backend, elaboration = loaded
        settings = replace(Settings(), without=frozenset(without))
        return Premises(file, TEXT, Mute() if text_only else backend, elaboration, settings)

    return premises


def by_name(ranked):
    return {premise.full_name: premise for premise in ranked}


@pytest.mark.parametrize("without", [(), ("model",), ("spread",), ("network",)])
@pytest.mark.parametrize("text_only", [False, True])
def test_lemmas_above_count_and_nothing_below_does(premises, states, without, text_only):
    ranked = premises(*without, text_only=text_only).rank(states["Demo.double_le_right"], limit=100)
    assert {"Demo.double_eq", "Demo.double"} <= by_name(ranked[:24]).keys()
    assert not {"Demo.double_le_right", "Demo.pos", "Demo.double_later"} & by_name(ranked).keys()
    assert all(premise.in_file for premise in ranked) == ("network" in without)
    assert [premise.score for premise in ranked] == sorted((premise.score for premise in ranked), reverse=True)


def test_fits_and_flags(premises, states):
    ranked = premises().rank(states["Demo.pos"], limit=100)
    found = by_name(ranked)
    assert (ranked[0].name, ranked[0].fits, ranked[0].forward) == ("double_pos", {"exact", "apply"}, ("big",))
    assert "closes the goal" in ranked[0].reasons
    equation = found["Demo.double_eq"]
    assert (equation.fits, equation.rewrites, equation.is_equation) == ({"rw"}, ("same",), True)
    assert found["Demo.double_zero"].is_simp and "rw" not in found["Demo.double_zero"].fits
    assert found["Demo.double"].is_definition
    assert "Demo.double_old" not in found


def test_library_lemmas_get_their_shortest_names(premises, states):
    found = by_name(premises().rank(states["Demo.lengths"], limit=16))
    assert found["List.length_reverse"].name == "length_reverse"
    assert (found["List.Perm.length_eq"].name, found["List.Perm.length_eq"].forward) == ("Perm.length_eq", ("h",))


def test_a_lemma_that_closes_a_nameless_goal_comes_first(premises, states):
    assert premises().rank(states[None])[0].name == "Nat.le_of_dvd"


def test_a_lemma_that_still_needs_a_witness_is_not_exact(premises, states):
    assert by_name(premises().rank(states["some_odd"], limit=100))["from_witness"].fits == {"apply"}


def test_text_alone_reaches_the_library(premises, states):
    found = by_name(premises(text_only=True).rank(states["Demo.lengths"], limit=16))
    assert "rw" in found["List.length_reverse"].fits


def test_a_neighbours_citation_is_mirrored(premises, states):
    found = by_name(premises().rank(states["Demo.double_le_right"], limit=100))
    assert "cited by similar theorems" in found["Nat.mul_le_mul_left"].reasons
    assert "mirrors what a similar theorem cites" in found["Nat.mul_le_mul_right"].reasons


def test_quick_ranking_checks_scope_only(premises, states):
    ranked = premises().rank(states["Demo.pos"], quick=True)
    assert "double_pos" in [premise.name for premise in ranked]
    assert not any(premise.fits for premise in ranked)


def test_the_encoder_moves_scores_but_brings_no_new_names(premises, states):
    state, selector = states["Demo.lengths"], premises()
    plain = by_name(selector.rank(state, limit=200))
    encoded = by_name(selector.rank(state, limit=200, embedding=load_guide().read(state.goals[0].text).embedding))
    assert plain.keys() == encoded.keys()
    assert any(plain[name].score != encoded[name].score for name in plain)


@pytest.mark.parametrize("text_only", [False, True])
def test_similar_and_known(premises, states, text_only):
    state, selector = states["Demo.double_le_right"], premises(text_only=text_only)
    first = selector.similar(state, 3)[0]
    assert (first.full_name, first.line) == ("Demo.double_le_left", 7)
    names = ["double_eq", "Nat.add_comm", "add_comm", "double_le_right", "double_later"]
    assert selector.known(state, names) == {"double_eq", "Nat.add_comm"}


def test_an_instance_is_not_offered(premises, states):
    ranked = premises("network").rank(states["Demo.double_le_right"], limit=100)
    assert ranked and not any("inst" in premise.full_name for premise in ranked)
