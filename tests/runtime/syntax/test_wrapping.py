"""Long lines are broken only where Lean reads them as before."""

from contextlib import closing

from wayfinder.runtime.lean.worker import Worker
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.syntax.hints import hints_beside
from wayfinder.runtime.syntax.wrapping import wrapped
from wayfinder.settings import Settings

TEXT = "theorem t (xs ys : List Nat) (h : xs ++ [] = ys) : xs.length + 0 = ys.length ∧ True := by sorry\n"
PROOF = """\
have lengths : ∀ (as bs : List Nat), as = bs → as.length = bs.length ∧ bs.length = as.length := by grind
constructor
· simp only [List.append_nil, Nat.add_zero, List.length_append, List.length_nil] at h ⊢
  cases xs with
  | nil => exact (lengths [] ys h).1
  | cons first rest => exact (fun (same : first :: rest = ys) => (lengths _ _ same).1) (by rw [← h])
· trivial"""


def test_a_proof_still_closes_its_goal_at_any_width(toolchain, write):
    with closing(Worker(lean_file(write("A.lean", TEXT), Settings()), Settings())) as worker:
        (state,) = worker.states(worker.load(TEXT).holes[0])
        for room in (200, 70, 50, 30, 10):
            outcome = worker.run(state, wrapped(PROOF, room), 60)
            assert (outcome.error, outcome.states) == (None, ()), wrapped(PROOF, room)


def test_lines_fit_where_they_can_be_broken():
    assert max(map(len, wrapped(PROOF, 60).split("\n"))) <= 60
    assert wrapped(PROOF, 200) == PROOF


def test_hints_come_from_comments_beside_the_hole_alone():
    lines = [
        "-- wayfinder: try far",
        "theorem t : p := by",
        "  -- Wayfinder [a.b, c']",
        '  f "-- wayfinder: try no" sorry',
    ]
    assert hints_beside(lines, 4) == ["a.b", "c'"]
    assert hints_beside(["sorry -- wayfinder: skip"], 1) == []
