"""Reading borrowed proofs, and writing found ones."""

import pytest

from wayfinder.runtime.lean.backend import Goal, Hole, Local
from wayfinder.runtime.moves.analogy import Analogies
from wayfinder.runtime.moves.move import Kind, Move, parse_move
from wayfinder.runtime.moves.names import Names, nameless
from wayfinder.runtime.moves.neighbours import Neighbours
from wayfinder.runtime.moves.theorems import script_of, theorems_in
from wayfinder.runtime.search.layout import lay_out
from wayfinder.runtime.search.proof import Proof
from wayfinder.runtime.syntax.spans import Position


def hole_in(text, kind="tactic", alone=True):
    lines = text.split("\n")
    line, column = next((number, row.index("sorry")) for number, row in enumerate(lines, 1) if "sorry" in row)
    command = Position(1, 0), Position(len(lines), 0)
    return Hole(Position(line, column), Position(line, column + 5), "sorry", kind, None, command, "", alone=alone)


@pytest.mark.parametrize(
    ("text", "kind", "tactics", "expected"),
    [
        ("theorem t : p := by sorry", "tactic", "simp", "simp"),
        ("theorem t :\n    p := by sorry", "tactic", "intro h\nsimp", "\n  intro h\n  simp"),
        ("theorem t : p := by\n  · sorry", "tactic", "intro h\nsimp", "intro h\n    simp"),
        ("theorem t : p := by\n  constructor <;> sorry", "tactic", "a\nb", "(a\n" + " " * 19 + "b)"),
        ("theorem t : p := by\n  sorry; rfl", "tactic", "a\nb", "(a\n   b)"),
        ("theorem t : p := sorry", "term", "simp", "by simp"),
        ("def f := do\n  g sorry; a\n           b", "term", "simp", "(by simp\n        )"),
        ("theorem t : p := f sorry", "term", "simp", "(by simp)"),
        ("theorem t : p := ⟨sorry, h⟩", "term", "simp [a]", "by simp [a]"),
        ("theorem t : p := ⟨sorry, h⟩", "term", "cases h", "(by cases h)"),
        ("theorem t : p :=\n  calc a = b := sorry\n    _ = c := h", "term", "a\nb", "by\n      a\n      b"),
    ],
)
def test_a_proof_is_laid_out_for_its_place(text, kind, tactics, expected):
    assert lay_out(tactics, hole_in(text, kind), text.split("\n")) == expected


def test_a_proof_that_sees_other_goals_is_kept_from_them():
    text = "theorem t : p := by\n  sorry\n  rfl"
    assert lay_out("all_goals simp", hole_in(text, alone=False), text.split("\n")) == "· all_goals simp"


def test_a_long_list_is_wrapped_within_the_width():
    text = "theorem t : p := by\n  sorry"
    tactic = f"simp [{', '.join(f'a_long_lemma_name_{number}' for number in range(12))}]"
    lines = f"  {lay_out(tactic, hole_in(text), text.split(chr(10)))}".split("\n")
    assert len(lines) == 3 and max(map(len, lines)) <= 100
    assert " ".join(" ".join(lines).split()) == tactic


def leaf(text):
    return Proof(Move(Kind("simp"), text))


@pytest.mark.parametrize(
    ("tactic", "then", "expected"),
    [
        ("cases x", ["simp", "simp"], "cases x <;> simp"),
        ("cases x", ["rfl", "a\nb"], "cases x\n· rfl\n· a\n  b"),
        ("cases x with\n| a => ?_\n| b => ?_", ["rfl", "a\nb"], "cases x with\n| a => rfl\n| b =>\n  a\n  b"),
        ("have h : p := by\n  refine f fun i => ?_\n  a", ["b"], "have h : p := by\n  refine f fun i => ?_\n  a\nb"),
        ("have h : p := ?_", ["simp [h]", "omega"], "have h : p := by omega\nsimp [h]"),
    ],
)
def test_a_tree_of_moves_becomes_tactics(tactic, then, expected):
    assert Proof(Move(Kind("cases"), tactic), tuple(map(leaf, then))).text == expected


def test_a_written_list_is_taken_apart_and_blamed_by_place():
    move = parse_move(Kind("step"), "simp only [f (a, b), ← g] at h")
    assert (move.tactic, move.premises, move.location) == ("simp only", ("f (a, b)", "← g"), " at h")
    assert move.without(move.premise_at(move.text.index("g"))).text == "simp only [f (a, b)] at h"


def test_inaccessible_locals_are_named_only_when_used():
    locals_ = (Local("n", "Nat", False), Local("n✝", "Nat", False), Local("a✝", "n✝ > 0", True))
    names = Names(Goal("", locals_, "True"))
    assert [local.name for local in names.locals] == ["n", "n₁", "h"]
    assert names.named(Move(Kind("cases"), "cases n₁")).text == "rename_i n₁ _\ncases n₁"
    assert names.named(Move(Kind("cases"), "cases n")).text == "cases n"


def test_goals_that_differ_only_in_names_read_alike():
    def goal(first, second, target):
        return nameless(Goal("", (Local(first, "Nat", False), Local(second, "Nat", False)), target))

    assert goal("a", "n✝¹", "a.succ < n✝¹") == goal("x", "y", "x.succ < y") != goal("x", "y", "y.succ < x")


FILE = """\
/- theorem in_a_comment : False := by lie -/
theorem sum_append (xs ys : List Nat) : sum (xs ++ ys) = sum xs + sum ys := by
  induction xs with
  | nil => simp [sum_nil] -- the easy case
  | cons x xs ih =>
    rw [List.cons_append]; simp [sum_cons,
      ih]
theorem sum_nil : sum [] = 0 :=
  Eq.refl
    0
theorem size_append (as bs : List Nat) : size (as ++ bs) = size as + size bs := by sorry
"""


def test_theorems_and_their_steps_are_read_from_source():
    first, second, _ = theorems_in(FILE)
    assert (first.name, first.lines, second.proof) == ("sum_append", range(2, 8), "exact Eq.refl 0")
    assert [script.tactic for script in script_of(first.proof).steps()] == [
        "induction xs with\n| nil => ?_\n| cons x xs ih => ?_",
        "simp [sum_nil]",
        "rw [List.cons_append]",
        "simp [sum_cons, ih]",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "theorem t (n : Nat) :\n  p n\n:= by\n  intro h\n  simp",
        "theorem t (n : Nat) : let m := n; p m := by intro h\n" + " " * 44 + "simp",
        "theorem t : f = do let s ← get; set s := by\n  intro h\n  simp",
        "@[simp]\nprivate theorem t (n : Nat) : p n :=\nby\n  intro h\n  simp\ntermination_by n",
    ],
)
def test_a_proof_is_read_in_any_house_style(text):
    (theorem,) = theorems_in(f"{text}\n\ndef next := 1\n")
    assert (theorem.name, theorem.proof) == ("t", "intro h\nsimp")
    assert theorem.lines == range(1, text.count("\n") + 2)


def test_a_borrowed_claim_becomes_a_cut():
    script = script_of("have key : a = b := by\n  intro x\n  omega\nsimp [key]")
    assert [step.tactic for step in script.steps()] == ["have key : a = b := ?_", "simp [key]", "intro x", "omega"]


def test_names_are_carried_across_where_they_exist():
    neighbours = Neighbours(FILE)
    own = neighbours.own(hole_in(FILE))
    existing = {"size_cons", "sum_cons", "sum_nil", "List.cons_append"}
    best = Analogies(own, neighbours.like(own, 12), existing.intersection).whole[0]
    assert best.text.startswith("induction as with\n| nil => simp [sum_nil]")
    assert "[size_cons," in best.text
