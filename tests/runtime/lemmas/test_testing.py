"""The tests compute what Lean computes, and a counterexample is one that Lean's kernel confirms."""

import re

import pytest

from wayfinder.runtime.lemmas.refutation import Refuter

SOURCE = """\
inductive Rose (α : Type) | node (label : α) (kids : List (Rose α))
def Rose.top : Rose α → α | node label _ => label
inductive Rising : List Nat → Prop
  | nil : Rising []
  | one (x) : Rising [x]
  | cons {x y l} : x < y → Rising (y :: l) → Rising (x :: y :: l)
def Even : Nat → Prop | 0 => True | 1 => False | n + 2 => Even n
def total (a : Array Int) : Int := Id.run do
  let mut sum := 0
  for x in a do sum := sum + x
  return sum
opaque hidden : Nat → Nat

theorem true_division (a b : Int) : b * (a / b) + a % b = a ∧ b * a.tdiv b + a.tmod b = a := by sorry
theorem true_subtraction (a b : Nat) : a - b + min a b = a := by sorry
theorem true_words (a b : UInt8) : a + b - b = a ∧ (a ^^^ b) ^^^ b = a := by sorry
theorem true_strings (s t : String) : (s ++ t).length = s.length + t.length := by sorry
theorem true_loop (a : Array Int) : total a = a.toList.sum := by sorry
theorem true_functions (f : α → β) (xs : List α) : (xs.map f).reverse = xs.reverse.map f := by sorry
theorem true_predicate (xs : List Nat) (h : Rising xs) : xs.Nodup := by sorry
theorem true_quantifier (a : Array Nat) (h : ∀ i, i < a.size → a[i]! = 0) : a.toList.sum = 0 := by sorry

theorem false_division (a b : Int) : a / b = a.tdiv b := by sorry
theorem false_subtraction (a b : Nat) : a - b + b = a := by sorry
theorem false_words (a : UInt8) : a ≤ a + 1 := by sorry
theorem false_strings (s t : String) : s ++ t = t ++ s := by sorry
theorem false_loop (a : Array Int) : 0 ≤ total a := by sorry
theorem false_functions (f g : Nat → Nat) (n : Nat) : f (g n) = g (f n) := by sorry
theorem false_nested (a b : Rose α) (h : a.top = b.top) : a = b := by sorry
theorem false_predicate (xs : List Nat) (h : Rising xs) : xs.length < 3 := by sorry
theorem false_recursive_proposition (n : Nat) (h : Even n) : n % 4 = 0 := by sorry
theorem false_rarely (xs ys : List Nat) (h : xs = ys.reverse) (k : 2 < xs.length) : xs = ys := by sorry
theorem false_beside_a_lemma (n : Nat) (known : ∀ k : Nat, k ≤ k * k) : n < n * n := by sorry

theorem unknowable (n : Nat) : hidden n = 0 := by sorry
theorem true_far_out (n : Nat) : ∃ k, k = 1000 * (n + 1) + k % 1 := by sorry
"""
TRUE, FALSE = (re.findall(rf"theorem ({word}_\w+)", SOURCE) for word in ("true", "false"))


@pytest.mark.parametrize("name", TRUE[:-1])
def test_a_true_claim_passes_the_tests(goals, name):
    tester, state = goals.enter(name)
    assert tester.holds(tester.vocabulary.sequent(state, whole=True).claim)


@pytest.mark.parametrize("name", FALSE)
def test_a_false_goal_gets_a_counterexample(goals, name):
    finding = goals.document.search(goals.holes[name], 120)
    assert finding.false
    assert finding.reason.startswith("the goal is false for ")


@pytest.mark.parametrize("name", ["unknowable", "true_far_out"])
def test_values_that_only_seem_to_refute_a_goal_are_no_counterexample(goals, name):
    tester, state = goals.enter(name)
    assert Refuter(tester.vocabulary, state).run(300, 60) is None


def test_a_claim_that_cannot_be_computed_does_not_pass(goals):
    tester, state = goals.enter("unknowable")
    assert not tester.holds(tester.vocabulary.sequent(state, whole=True).claim)
