import pytest

from wayfinder.train.steps import read_steps

LIBRARY = """\
def double (n : Nat) := n + n
@[simp] theorem double_zero : double 0 = 0 := rfl
macro "finish" : tactic => `(tactic| (skip; omega))

theorem tree (n : Nat) : double n = 2 * n ∧ True := by
  constructor
  · induction n with
    | zero => simp
    | succ k ih =>
      have same : double (k + 1) = (k + 1) + (k + 1) := by unfold double; rfl
      rw [same, Nat.two_mul]
  · trivial

theorem backtracks (a b : Nat) (h : a < b) : a ≤ b := by
  first | (apply Nat.le_of_eq; done) | finish

theorem each (b : Bool) : (b && true) = b := by cases b <;> rfl
theorem unfinished : 1 = 2 ∧ True := by constructor; sorry; trivial
theorem broken : 1 = 2 ∧ True := by constructor; rfl; trivial
"""


@pytest.fixture(scope="module")
def extracted(wayfinder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extract")
    (folder / "Lib").mkdir()
    (folder / "Lib" / "Basic.lean").write_bytes(LIBRARY.replace("\n", "\r\n").encode())
    (folder / "Lib" / "Terms.lean").write_text("-- proved by no tactic\ntheorem t : True := trivial\n")
    done = wayfinder("extract", "Lib", "--out", "steps", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder, done, list(read_steps([folder / "steps"]))


def proof(extracted, theorem):
    return [step for step in extracted[2] if step.theorem == theorem]


def test_steps_form_the_tree_of_the_proof(extracted):
    assert [
        (step.tactic.split()[0], step.parent, step.remaining, step.outcome) for step in proof(extracted, "tree")
    ] == [
        ("constructor", None, 7, "advanced"),
        ("induction", 0, 5, "advanced"),
        ("simp", 1, 0, "closed"),
        ("have", 1, 3, "advanced"),
        ("unfold", 3, 1, "advanced"),
        ("rfl", 4, 0, "closed"),
        ("rw", 3, 0, "closed"),
        ("trivial", 0, 0, "closed"),
    ]


def test_a_step_has_its_goal_premises_and_cost(extracted):
    _, induction, simp, _, unfold, _, rewrite, _ = proof(extracted, "tree")
    assert (simp.module, simp.goal, simp.line) == ("Lib.Basic", "⊢ double 0 = 2 * 0", 8)
    assert "double" in simp.constants
    assert simp.seconds > 0
    assert "Nat.two_mul" in rewrite.premises
    assert "Nat.two_mul" not in induction.premises
    assert rewrite.statements["Nat.two_mul"] == "∀ (n : Nat), 2 * n = n + n"
    assert {"rw-solvable", "cites-lemma", "cites-local"} <= set(rewrite.anchors)
    assert (unfold.cited, unfold.premises) == (["double"], [])
    assert {"next:induction", "ends:simp", "ends:rw"} <= set(induction.anchors)


def test_only_steps_of_finished_proofs_are_kept(extracted):
    assert [step.tactic for step in proof(extracted, "backtracks")] == ["finish"]
    assert [(step.tactic, step.parent) for step in proof(extracted, "each")] == [
        ("cases b", None),
        ("rfl", 0),
        ("rfl", 0),
    ]
    assert proof(extracted, "unfinished") == proof(extracted, "broken") == []
    assert "Basic.lean:19" in extracted[1].stderr


def test_it_resumes_and_a_bad_file_does_not_stop_the_rest(extracted, wayfinder):
    folder = extracted[0]
    (folder / "Lib" / "New.lean").write_text("theorem fresh : True := by trivial\n")
    (folder / "Lib" / "Bad.lean").write_text("import Nowhere\ntheorem t : True := by trivial\n")
    done = wayfinder("extract", "Lib", "--out", "steps", "--jobs", 2, cwd=folder)
    assert done.returncode == 2
    assert "Nowhere" in done.stderr
    assert "from 2 files" in done.stdout
    assert "1 files were done before" in done.stdout
    assert sorted(path.name for path in (folder / "steps").glob("*.jsonl")) == ["Lib.Basic.jsonl", "Lib.New.jsonl"]


def test_a_file_that_hangs_is_cut_short(wayfinder, write, tmp_path):
    slow = write("Slow.lean", "theorem slow : True := by sleep 1000000; trivial\n")
    done = wayfinder("extract", slow, "--out", tmp_path / "steps", "--timeout", 0.5)
    assert done.returncode == 2
    assert "--timeout" in done.stderr
