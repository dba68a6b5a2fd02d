"""What an open hole says, the hints that close it, and the form of the proofs that are written."""

import json
import re
import subprocess

import pytest

from wayfinder import Prover, WayfinderError

FLIP = """\
def flip' {α : Type} : List α → List α
  | [] => []
  | x :: xs => flip' xs ++ [x]
"""
TWICE = "theorem twice {α : Type} (xs : List α) : flip' (flip' xs) = xs := by sorry\n"
# True as far as anyone knows. Its first case is easy, and no lemma gives the second.
OPEN = """\
def hail : Nat → Nat → Nat
  | 0, n => n
  | k + 1, n => if n ≤ 1 then 1 else hail k (if n % 2 = 0 then n / 2 else 3 * n + 1)
def falls : List Nat → Bool
  | [] => true
  | n :: ns => hail (n * n * 9) n ≤ 1 && falls ns
theorem all_fall (ns : List Nat) : falls ns = true := by sorry
"""
SEALED = """\
opaque secret : Nat → Nat
axiom distant (n : Nat) : secret n < 5
theorem small (n : Nat) : secret (n + 2) + secret n < 9 := by
  {}
"""


def holes_of(done):
    return json.loads(done.stdout)["holes"]


def lean(toolchain, path):
    return subprocess.run([toolchain.program("lean"), path], capture_output=True, encoding="utf-8", check=True).stdout


def test_an_open_hole_has_an_unfinished_proof_that_lean_accepts(wayfinder, write, toolchain):
    path = write("Open.lean", OPEN)
    (hole,) = holes_of(wayfinder("prove", path, "--json", "--write", "--no-cache", "--timeout", 4))
    assert path.read_text(encoding="utf-8") == OPEN
    assert hole["status"] == "open"
    assert hole["tests"] > 10
    assert "induction" in hole["stuck"]["proof"]
    assert hole["stuck"]["proof"].count("sorry") == len(hole["stuck"]["goals"]) > 0

    done = wayfinder("prove", path, "--json", "--write", "--sketch", "--timeout", 4)
    (again,) = holes_of(done)
    assert (done.returncode, again["status"], again["proof"], again["sketched"]) == (1, "open", None, True)
    assert again["stuck"] == hole["stuck"]
    assert hole["stuck"]["proof"] in path.read_text(encoding="utf-8")
    assert "declaration uses `sorry`" in lean(toolchain, path)


def test_explain_shows_the_goals_that_it_numbers(wayfinder, write):
    shown = wayfinder("explain", f"{write('Open.lean', OPEN)}:7", "--timeout", 3, "--attempts", 500).stdout
    for number in re.findall(r"leaves goal (\d+)", shown):
        assert re.search(rf"^  goal {number} +(?! *\d+ ms)\S", shown, re.M)
    assert "leaves goal" in shown
    assert "Goals left" in shown


def test_a_false_goal_has_no_unfinished_proof(wayfinder, write):
    path = write("False.lean", FLIP + "theorem same (xs : List Nat) : flip' xs = xs := by sorry\n")
    (hole,) = holes_of(wayfinder("prove", path, "--json", "--no-cache"))
    assert (hole["false"], hole["stuck"], hole["claims"]) == (True, None, [])


@pytest.mark.parametrize(
    "hole", ["sorry -- wayfinder: try distant", "-- wayfinder [distant, no_such]\n  sorry"], ids=["beside", "above"]
)
def test_a_comment_names_a_lemma(wayfinder, write, hole):
    options = ["--json", "--no-cache", "--without", "network", "--timeout", 30]
    (found,) = holes_of(wayfinder("prove", write("Sealed.lean", SEALED.format(hole)), *options))
    assert found["rests_on"] == ["distant"]
    assert ("`no_such`" in (found["remark"] or "")) == ("no_such" in hole)


def test_the_api_takes_hints_and_refuses_other_text(toolchain, tmp_path):
    with Prover(tmp_path, timeout=30, jobs=1, no_cache=True) as prover:
        found = prover.prove_goal("∀ a b : Nat, Nat.gcd a b = Nat.gcd b a", hints=["Nat.gcd_comm"])
        assert "Nat.gcd_comm" in found.proof
        with pytest.raises(WayfinderError, match="name of a lemma"):
            prover.prove_goal("True", hints=["foo]; exact bar ["])


def test_a_proof_names_its_cases_and_ends_each_with_its_only_bare_simp(wayfinder, write):
    (hole,) = holes_of(wayfinder("prove", write("Flip.lean", FLIP + TWICE), "--json", "--no-cache", "--timeout", 120))
    lines = hole["proof"].split("\n")
    assert "rename_i" not in hole["proof"]
    for line, following in zip(lines, lines[1:], strict=False):  # noqa: RUF007
        if re.match(r" *simp(?! only)\b", line):
            assert len(following) - len(following.lstrip()) < len(line) - len(line.lstrip())


def test_lifted_lemmas_are_theorems_that_holes_share(wayfinder, write, toolchain):
    thrice = "/-- Thrice. -/\nexample {α : Type} (ys : List α) : flip' (flip' (ys ++ ys)) = ys ++ ys := by sorry\n"
    path = write("Flip.lean", (FLIP + "/-- Twice. -/\n" + TWICE + thrice).replace("\n", "\r\n"))
    holes = holes_of(wayfinder("prove", path, "--json", "--write", "--lift-lemmas", "--no-cache", "--timeout", 120))
    text = path.read_bytes().decode()
    assert [hole["status"] for hole in holes] == ["proved"] * 2
    assert text.count("private theorem") == 1
    assert text.index("private theorem") < text.index("/-- Twice. -/")
    assert "∀" not in holes[0]["proof"]
    assert text.count("\n") == text.count("\r\n")
    assert "sorry" not in lean(toolchain, path)


def test_a_lone_hole_with_several_jobs_is_proved_and_the_next_run_too(toolchain, tmp_path):
    with Prover(tmp_path, timeout=120, jobs=3, no_cache=True) as prover:
        for text in (FLIP + TWICE, FLIP + TWICE.replace("xs", "ys")):
            assert [hole.status for hole in prover.prove_text(text).holes] == ["proved"]
