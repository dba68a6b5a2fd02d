"""What is conjectured for a goal, as Lean prints it."""

import pytest

from wayfinder.runtime.lemmas.generalise import generalisations
from wayfinder.runtime.lemmas.laws import Laws
from wayfinder.runtime.lemmas.loops.invariants import invariants
from wayfinder.runtime.lemmas.loops.reading import calls
from wayfinder.runtime.lemmas.rewriting import Rewriter
from wayfinder.runtime.lemmas.terms import conjunction, variable

SOURCE = """\
def twist : List Nat → List Nat
  | [] => []
  | x :: xs => twist xs ++ [x]
def put (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y then x :: y :: ys else y :: put x ys
def scan (a : Array Nat) (key i : Nat) : Bool :=
  if i < a.size then (if a[i]! = key then true else scan a key (i + 1)) else false
def add (n acc : Nat) : Nat := if n = 0 then acc else add (n - 1) (acc + 3)

theorem stuck (x : Nat) (xs : List Nat) : twist (twist xs ++ [x]) = x :: twist (twist xs) := by sorry
theorem member (a x : Nat) (xs : List Nat) (h : a ∈ put x (twist xs)) : a < 5 := by sorry
theorem search (a : Array Nat) (key : Nat) : scan a key 0 = true ↔ ∃ i, i < a.size ∧ a[i]! = key := by sorry
theorem counted (n : Nat) : add n 0 = 3 * n := by sorry
theorem untrue (n : Nat) : add n 0 = 2 * n := by sorry
"""


def printed(tester, claims):
    return [next(tester.vocabulary.statements(claim, ())).partition("), ")[2] for claim in claims]


def test_a_repeated_call_becomes_a_variable(goals):
    tester, state = goals.enter("stuck")
    found = generalisations(tester.vocabulary.sequent(state, whole=True), (), tester, Rewriter([]))
    assert "twist (xs ++ [n]) = n :: twist xs" in printed(tester, found)


def test_membership_is_carried_through_a_function(goals):
    tester, state = goals.enter("member")
    goal = tester.vocabulary.sequent(state, whole=True)
    (law,) = printed(tester, Laws(tester, tester.vocabulary.reach(goal.symbols())).of_members(goal))
    left, right = law.split(" ↔ ")
    assert left == "m ∈ put n xs"
    assert set(right.replace("m = n", "n = m").split(" ∨ ")) == {"n = m", "m ∈ xs"}


def first_invariant(goals, name):
    tester, state = goals.enter(name)
    goal = tester.vocabulary.sequent(state, whole=True)
    (call,) = calls(goal, (), tester.vocabulary)
    found = next(filter(None, invariants(goal, (), call, tester, lambda stem, sort: variable(f"{stem}'", sort))))
    text = next(tester.vocabulary.texts(conjunction(found.conjuncts), found.loop.variables, ["i"], state, "fun"))
    return found.suffices, text.partition(" => ")[2]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [("search", "¬∃ (j : Nat), j < i' ∧ a[j]! = key"), ("counted", "acc' + 3 * n' = 3 * n")],
)
def test_an_invariant_is_the_postcondition_cut_down(goals, name, wanted):
    assert first_invariant(goals, name) == (True, wanted)


def test_no_invariant_suffices_for_a_false_postcondition(goals):
    assert not first_invariant(goals, "untrue")[0]
