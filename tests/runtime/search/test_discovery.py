"""Proofs that need a lemma or an invariant, through the command and past plain `lean`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FLIP = """\
def flip' : List Nat → List Nat
  | [] => []
  | x :: xs => flip' xs ++ [x]
theorem twice (xs : List Nat) : flip' (flip' xs) = xs := by sorry
"""


@pytest.mark.parametrize("name", ["Lemmas.lean", "Loops.lean", "Tables.lean", "Idioms.lean"])
def test_every_hole_is_closed_with_no_import_and_no_axiom(wayfinder, write, toolchain, name):
    source = (HERE / name).read_text(encoding="utf-8")
    path = write(name, source)
    report = json.loads(wayfinder("prove", path, "--write", "--json", "--no-cache", "--timeout", 120).stdout)
    assert [hole["status"] for hole in report["holes"]] == ["proved"] * source.count("sorry")
    checked = subprocess.run([toolchain.program("lean"), path], capture_output=True, encoding="utf-8", check=True)
    assert "sorry" not in checked.stdout
    assert path.read_text(encoding="utf-8").count("import") == source.count("import")


def test_the_proof_has_only_lemmas_that_it_uses(wayfinder, write):
    done = wayfinder("prove", write("Flip.lean", FLIP), "--json", "--no-cache", "--timeout", 120)
    proof = json.loads(done.stdout)["holes"][0]["proof"]
    (statement,) = re.findall(r"have \S+ : (.*) := by", proof)
    assert "flip' (ys ++ [n])" in statement


def test_discovery_can_be_switched_off(wayfinder, write):
    done = wayfinder("explain", f"{write('Flip.lean', FLIP)}:4", "--timeout", 1, "--without", "lemmas")
    assert "Left open" in done.stdout
    assert "Claims" not in done.stdout


def test_explain_gives_each_claim_its_fate(wayfinder, write):
    loop = "theorem folded (xs : List Nat) : ∀ x ∈ xs, x ≤ xs.foldl (fun m x => if m < x then x else m) 0 := by sorry\n"
    path = write("Flip.lean", FLIP + loop)
    assert re.search(
        r"proved, and used: ∀ .* flip' \(ys \+\+ ", wayfinder("explain", f"{path}:4", "--timeout", 120).stdout
    )
    assert re.search(
        r"invariant, proved, and used: fun .*∈ seen", wayfinder("explain", f"{path}:5", "--timeout", 120).stdout
    )


def test_a_later_hole_takes_over_a_lemma(wayfinder, write):
    both = (
        "example (xs ys : List Nat) : flip' (flip' xs) = xs ∧ flip' (flip' (flip' ys)) = flip' ys := ⟨sorry, sorry⟩\n"
    )
    path = write("Flip.lean", FLIP.rpartition("theorem")[0] + both)
    assert "proved at another hole" in wayfinder("explain", f"{path}:4", "--timeout", 120).stdout
