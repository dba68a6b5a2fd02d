"""The worker against real Lean: what it captures, what it refuses, and what it says a proof rests on."""

import psutil
import pytest

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.worker import Worker
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.settings import Settings

SOURCE = """\
opaque f : Nat → Nat
axiom anything {p : Prop} : p
theorem unfinished : f 0 = 1 := by sorry
theorem broken : f 1 = 1 := no_such_name
theorem plain (n : Nat) : f n = 7 := by sorry
theorem easy (a b : Nat) (h : a < b) : a ≤ b ∧ a ≠ b := sorry
theorem twice (n : Nat) : n * 1 = n ∧ n - n = 0 := by constructor <;> sorry
theorem given_up : 1 = 1 := by first | (sorry; fail) | rfl
theorem shared (a : Nat) : a ≤ a + 2 := by
  apply Nat.le_trans
  all_goals sorry
theorem after_an_error : 2 = 2 := by
  skip_this_is_no_tactic
def data : Nat := sorry
macro "later" : tactic => `(tactic| sorry)
theorem wrong (xs : List Nat) (b : Bool) : b = true → xs.reverse = xs := by sorry
theorem huge : (1 <<< 20000000000) % 3 = 1 := by sorry
#eval IO.println "wayfinder-3 {}"
"""


@pytest.fixture(scope="module")
def worker(toolchain, tmp_path_factory):
    path = tmp_path_factory.mktemp("worker") / "Holes.lean"
    path.write_bytes(SOURCE.encode())
    backend = Worker(lean_file(path, Settings()), Settings())
    yield backend
    backend.close()


@pytest.fixture(scope="module")
def holes(worker):
    return {hole.start.line: hole for hole in worker.load(SOURCE).holes}


def root(worker, holes, line):
    return worker.states(holes[line])[0]


def test_holes_have_their_kinds_goals_and_reasons(worker, holes):
    assert sorted(holes) == [3, 5, 6, 7, 8, 11, 14, 16, 17]
    assert (holes[6].kind, holes[6].declaration) == ("term", "easy")
    assert holes[6].goal == "a b : Nat\nh : a < b\n⊢ a ≤ b ∧ a ≠ b"
    assert [state.goals[0].target for state in worker.states(holes[7])] == ["n * 1 = n", "n - n = 0"]
    assert {line: hole.unfit for line, hole in holes.items() if hole.unfit} == {
        8: "unreached",
        11: "metavariable",
        14: "data",
    }


@pytest.mark.parametrize(
    "tactic",
    [
        "exact plain n",
        "sorry",
        "stop",
        "· skip",
        "cases n with | zero => skip",
        "cases n with | zero => skip | succ _ => skip",
        "have : False := by { exact no_such_name }; contradiction",
        "admit",
        "(",
    ],
)
def test_what_only_looks_like_a_success_is_an_error(worker, holes, tactic):
    assert worker.run(root(worker, holes, 5), tactic, 5, finishing=True).error


@pytest.mark.parametrize(
    ("tactic", "lines", "names"),
    [
        ("exact anything", [], ["anything"]),
        ("have := unfinished; exact absurd this anything", [3], ["anything"]),
        ("have := broken; exact absurd this anything", [], ["anything", "broken"]),
    ],
)
def test_a_closed_goal_says_what_it_rests_on(worker, holes, tactic, lines, names):
    outcome = worker.run(root(worker, holes, 5), tactic, 30)
    assert (outcome.error, outcome.states) == (None, ())
    assert ([hole.line for hole in outcome.reliance.holes], sorted(outcome.reliance.names)) == (lines, names)


def test_goals_that_share_a_metavariable_stay_together(worker, holes):
    left, right = worker.run(root(worker, holes, 6), "constructor", 30).states
    assert (left.goals[0].target, right.goals[0].target) == ("a ≤ b", "a ≠ b")
    (together,) = worker.run(left, "apply Nat.le_trans", 30).states
    assert len(together.goals) == 3
    (rest,) = worker.run(together, "exact Nat.le_of_lt h", 30).states
    assert [goal.target for goal in rest.goals] == ["b ≤ b"]


def test_an_error_is_leans_own_message(worker, holes):
    assert "omega could not prove the goal" in worker.run(root(worker, holes, 5), "omega", 30).error
    assert "no_such_name" in worker.run(root(worker, holes, 5), "exact no_such_name", 30).error


def test_an_error_points_at_the_premise_at_fault(worker, holes):
    tactic = "simp [← Nat.add_comm, no_such_name]"
    assert worker.run(root(worker, holes, 6), tactic, 30).error_at == tactic.index("no_such_name")


def test_a_counterexample_is_confirmed_only_if_it_is_one(worker, holes):
    def confirm(values):
        return worker.ask(root(worker, holes, 16), "terms", 30, about="confirm", values=values, tactics=[])

    assert confirm([[0, 1], True])["answer"]["values"] == ["xs := [0, 1]", "b := true"]
    assert confirm([[0, 1], False]) is None
    assert confirm([[1, 1], True]) is None


def test_only_tactics_that_parse_are_available(worker, holes):
    assert worker.available(holes[16], ["omega", "later", "nlinarith"]) == {"omega", "later"}


@pytest.mark.parametrize(("line", "tactic"), [(6, "repeat rw [and_comm]"), (6, "sleep 600000"), (17, "decide")])
def test_a_tactic_that_spins_hangs_or_panics_costs_one_attempt(worker, holes, line, tactic):
    left, _ = worker.run(root(worker, holes, 6), "constructor", 30).states
    assert worker.run(root(worker, holes, line), tactic, 0.2, finishing=True).error
    outcome = worker.run(left, "omega", 30)
    assert (outcome.error, outcome.states) == (None, ())


STEPS = """\
opaque f : Nat → Nat
theorem by_have : f 0 = 1 := by
  have step : f 0 + 1 = 2 := by sorry
  admit
theorem by_obtain : ∃ n, f n = 1 := by
  obtain ⟨n, h⟩ : ∃ n, f n + 1 = 2 := sorry
  refine ⟨n, ?_⟩
  admit
theorem by_rewriting : f 0 = 1 := by
  have step : f 0 + 1 = 2 := sorry
  simp at step
  admit
theorem by_cases' : 0 < f 0 := by
  cases (sorry : f 0 = 1 ∨ f 0 = 2) with
  | inl h => admit
  | inr h => omega
theorem by_a_term : f 0 = 1 :=
  have step : f 0 + 1 = 2 := sorry
  by admit
theorem beside (n : Nat) : f n = 0 ∧ (0 < n → n ≠ 0) := by
  constructor
  · sorry
  · intro h
    admit
theorem unused (n : Nat) (h : 0 < n) : n ≠ 0 := by
  have step : f 0 = 2 := sorry
  admit
"""


def test_a_fill_rests_on_the_open_steps_whose_locals_it_uses(worker, holes):
    lines = STEPS.split("\n")
    admitted = [hole for hole in worker.load(STEPS).holes if "admit" in lines[hole.start.line - 1]]
    splice = EditedText(STEPS, dict.fromkeys(admitted, "omega") | {admitted[-1]: "exact Nat.ne_of_gt h"})
    checked = worker.check(splice)
    worker.load(SOURCE)
    assert checked.errors == ()
    rests_on = {start.line: [hole.line for hole in reliance.holes] for start, reliance in checked.reliance.items()}
    assert rests_on == {4: [3], 8: [6], 12: [10], 15: [14], 19: [18], 24: [], 27: []}


def test_a_missing_import_is_named(toolchain, write):
    backend = Worker(lean_file(write("A.lean", ""), Settings()), Settings())
    with pytest.raises(WayfinderError, match="unknown module prefix 'No'"):
        backend.load("import No.Such\nexample : True := sorry\n")


def test_outgrowing_the_memory_limit_is_named_and_leaves_no_process(toolchain, write):
    before = set(psutil.Process().children(recursive=True))
    settings = Settings(memory=300)
    backend = Worker(lean_file(write("A.lean", ""), settings), settings)
    with pytest.raises(WayfinderError, match="memory limit of 300 MB"):
        backend.load(
            "#eval show IO _ from do\n  let r ← IO.mkRef (Array.range 80000000)\n  IO.sleep 60000\n  r.swap #[]\n"
        )
    assert set(psutil.Process().children(recursive=True)) <= before
