"""What a person reads in the terminal."""

import os
import subprocess
import sys

from wayfinder.records import Problem, Report, Result, Stuck
from wayfinder.runtime.reports import github
from wayfinder.runtime.reports.findings import briefly, dedented, finding, totals

THREE = "".join(f"theorem t{at} (n : Nat) : n + {at} ≥ n := by sorry\n" for at in range(3))


def result(**fields):
    return Result("A.lean", 2, 8, 2, 13, **{"status": "proved", "declaration": "b", **fields})


def test_later_lines_of_a_proof_stand_under_its_first():
    hole = result(proof="constructor\n        · simp\n        · omega")
    assert finding(hole).split("\n")[1:] == ["    constructor", "    · simp", "    · omega"]
    assert "constructor%0A· simp" in github.annotations(Report((hole,)))[0]
    assert "constructor&#10;· simp" in github.summary(Report((hole,)))
    assert dedented("by\n  constructor\n  · simp", 30) == "by\n  constructor\n  · simp"
    assert dedented("\n    intro h\n    simp", 30) == "intro h\nsimp"


def test_false_goals_are_counted_apart():
    holes = (result(), result(status="open", false=True), result(status="open"))
    assert totals(Report(holes)).startswith("1 proved, 1 open, 1 false in")


def test_the_summary_has_the_errors_that_a_file_had():
    assert "It already has 2 errors" in github.summary(Report(notes=(Problem("A.lean", "It already has 2 errors"),)))


def test_an_open_hole_says_how_far_it_got():
    hole = result(status="open", stuck=Stuck("sorry", ("n : Nat\n⊢ p\n    n", "⊢ q")), claims=("∀ n, p n",), tests=0)
    first, tested, claim = briefly(hole)
    assert first == "It got as far as ⊢ p n (and 1 more)"
    assert "could not be tested" in tested
    assert claim.endswith("∀ n, p n")


def test_one_hole_of_two_does_not_prove_its_theorem(wayfinder, write):
    done = wayfinder("prove", write("A.lean", "theorem b : 1 = 1 ∧ 1 = 2 := ⟨sorry, sorry⟩\n"), "--no-cache")
    assert "this hole in b is proved" in done.stdout
    assert "1 proved, 1 false" in done.stdout


def test_the_questions_have_help_and_can_be_left(wayfinder, write):
    path = write("A.lean", THREE)
    done = wayfinder("prove", path, "--write", "--interactive", input="?\nyes\nq\n")
    assert "leave this hole and all later ones" in done.stderr
    assert ["sorry" in line for line in path.read_text(encoding="utf-8").splitlines()] == [False, True, True]
    wayfinder("prove", path, "--write", "--interactive", input="a\n")
    assert "sorry" not in path.read_text(encoding="utf-8")


def test_results_reach_a_pipe_before_the_run_ends(toolchain, write):
    endless = "theorem hard (a b c n : Nat) (h : 2 < n) (k : 0 < a * b) : a ^ n + b ^ n ≠ c ^ n := by sorry\n"
    command = [sys.executable, "-m", "wayfinder", "prove", "--jobs", "1", "--no-cache", "--timeout", "3600"]
    path = write("A.lean", "theorem wrong (n : Nat) : n < 3 := by sorry\n" + THREE + endless)
    with subprocess.Popen([*command, path], stdout=subprocess.PIPE, encoding="utf-8", env=os.environ) as run:
        lines = [run.stdout.readline() for _ in range(2)]
        run.terminate()
    assert "the goal is false" in lines[0]
    assert "t0 has a proof, still to be checked" in lines[1]
