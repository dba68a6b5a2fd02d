"""What `repair` makes of the usual kinds of breakage, and what it must leave alone."""

import codecs
import json
import subprocess
from pathlib import Path

import pytest

from wayfinder import Prover

BROKEN = Path(__file__).with_name("Broken.lean").read_text(encoding="utf-8")
RENAMED = "theorem {} (a b : Nat) : a + b = b + a := by\n  exact Nat.add_commute a b\n"


@pytest.fixture(scope="module")
def prover(toolchain, tmp_path_factory):
    with Prover(tmp_path_factory.mktemp("repair"), offline=True, jobs=1, timeout=60, no_cache=True) as prover:
        yield prover


@pytest.fixture(scope="module")
def report(prover):
    return prover.repair_text(BROKEN)


def by_name(report):
    return {hole.declaration: hole for hole in report.holes}


def errors_of(text):
    done = subprocess.run(["lean", "--json", "--stdin"], input=text, capture_output=True)
    return [said["pos"]["line"] for said in map(json.loads, done.stdout.splitlines()) if said["severity"] == "error"]


@pytest.mark.parametrize(
    ("name", "proof"),
    [
        (
            "renamed",
            "by\n  -- the order of the sum does not matter\n  rw [double_eq_two_mul]\n  exact Nat.add_comm _ _",
        ),
        ("renamed_term", "List.length_append"),
        ("now_implicit", "List.length_append"),
        ("swapped", "Nat.le_trans h g"),
        ("renamed_and_turned", "Nat.lt_of_le_of_lt h g"),
        ("already_closed", "by\n  simp -- this does it all now"),
        ("no_progress", "by\n  exact ⟨hp, hq⟩"),
        ("does_less", "by\n  simp only [double]\n  omega"),
        ("renamed_case", "by\n  induction xs with\n  | nil => rfl\n  | cons x xs ih => rw [List.cons_append, ih]"),
        ("recursive", "by\n    rw [Nat.add_succ, recursive n]"),
        ("two", "Nat.mul_mod_right"),
        ("halve", "exact Nat.div_lt_self (Nat.pos_of_ne_zero h) (by decide)"),
    ],
)
def test_the_smallest_change_is_made(report, name, proof):
    hole = by_name(report)[name]
    assert (hole.status, hole.proof.removesuffix(" 2 n")) == ("proved", proof)


def test_each_error_of_a_proof_is_mended_where_it_stands(report):
    old = BROKEN[BROKEN.index("by\n  refine ⟨?_") : BROKEN.index("\n\ntheorem renamed_and")]
    assert by_name(report)["several"].proof == old.replace("_commute", "_comm").replace("twice", "two")


def test_the_steps_that_still_work_stay(report):
    holes = by_name(report)
    assert holes["chained"].proof.startswith("calc double a = 2 * a := double_eq_two_mul a\n    _ < 2 * b := ")
    assert holes["some_cases"].proof.startswith("by\n  cases b <;> try exact Nat.one_ne_zero\n")


def test_only_the_errors_that_are_reported_remain(report):
    after = report.changes[0].after
    lines = after.decode().split("\n")
    left = [hole for hole in report.holes if hole.status != "proved"]
    assert [hole.declaration for hole in left] == ["became_false", "misstated", "misdefined"]
    assert {lines[line - 1].split()[1] for line in errors_of(after)} == {hole.declaration for hole in left}
    assert after.decode().endswith(BROKEN[BROKEN.index("theorem halve_zero") :])
    assert report.exit_status == 1


def test_a_proof_that_fails_only_with_the_definition_above_is_not_broken(report):
    assert "halve_zero" not in by_name(report)


def test_what_cannot_be_mended_is_explained(report):
    holes = by_name(report)
    assert holes["became_false"].false and "n := 1" in holes["became_false"].reason
    assert "its statement" in holes["misstated"].reason and "`List.reverse`" in holes["misstated"].reason
    assert "a definition" in holes["misdefined"].reason and "Nat.successor" in holes["misdefined"].error


def test_a_mend_that_cites_a_false_theorem_is_conditional(prover):
    text = (
        "def f (n : Nat) := n + 1\n"
        "theorem bad (n : Nat) (_ : 0 ≤ n) : f n = n := by simp [f]\n"
        "theorem user : f 1 = 1 ∧ 1 + 2 = 2 + 1 := ⟨bad 1 (by simp), Nat.add_commute 1 2⟩\n"
    )
    report = prover.repair_text(text)
    assert (by_name(report)["user"].status, by_name(report)["user"].rests_on) == ("conditional", ("bad",))
    assert not report.changes


def test_data_that_is_built_by_tactics_is_never_changed(prover):
    text = "def n : Nat := by exact Nat.zeroo\ninstance : Inhabited Nat where\n  default := by simp\n"
    report = prover.repair_text(text)
    assert [hole.status for hole in report.holes] == ["open", "open"] and not report.changes


def test_a_command_that_follows_a_proof_is_not_part_of_it(prover):
    text = 'macro "mine" : command => `(def mine := 1)\ntheorem t : 1 + 1 = 2 := by\n  exact gone\nmine\n'
    assert prover.repair_text(text).changes[0].after.decode().endswith("\nmine\n")


def test_what_lean_accepts_is_not_broken_though_the_worker_reads_it_otherwise(prover):
    """The worker elaborates one command at a time, and Lean then hides private names from a theorem's statement."""
    text = (
        "module\n@[expose] public section\nset_option backward.privateInPublic true\n"
        "private theorem hidden : 1 = 1 := rfl\ndef g (_ : 1 = 1) := 2\n"
        "theorem shown : g hidden = 2 := by rfl\ntheorem user : g rfl = 2 := shown\n"
    )
    assert not errors_of(text.encode()) and not prover.repair_text(text).holes


def test_a_proof_that_runs_out_of_heartbeats_is_replaced(prover):
    text = "set_option maxHeartbeats 300 in\ntheorem slow : ∀ a b : Fin 40, a.1 + b.1 < 80 := by\n  decide\n"
    report = prover.repair_text(text)
    assert report.holes[0].status == "proved" and not errors_of(report.changes[0].after)


def test_where_warnings_are_errors_a_deprecated_name_is_a_broken_proof(prover):
    text = (
        'theorem fresh : 1 = 1 := rfl\n@[deprecated fresh (since := "2025-01-01")] theorem stale : 1 = 1 := rfl\n'
        "set_option warningAsError true\ntheorem user : 1 = 1 := by\n  exact stale\n"
    )
    assert [hole.proof for hole in prover.repair_text(text).holes] == ["by\n  exact fresh"]


def test_invariants_are_brought_to_the_state_of_the_new_do_elaborator(prover):
    text = Path(__file__).with_name("Loops.lean").read_text(encoding="utf-8")
    mended = text.replace("⟨xs, c, t⟩", "⟨xs, t, c⟩").replace("withEarlyReturn", "withEarlyReturnNewDo")
    assert prover.repair_text(text).changes[0].after.decode() == mended


def test_odd_proofs_are_mended(prover):
    text = (
        "theorem empty : 1 + 1 = 2 := by\n\nmutual\n"
        "theorem even : ∀ n : Nat, 0 + n = n\n  | 0 => rfl\n  | n + 1 => by rw [Nat.add_successor, odd n]\n"
        "theorem odd : ∀ n : Nat, 0 + n = n\n  | 0 => rfl\n  | n + 1 => congrArg (· + 1) (even n)\nend\n"
        "example (a : Array Nat) (h : 1 < a.size) : Nat := a[0]'(by exact gone h)\n"
        "def down (n : Nat) : Nat := if n = 0 then 0 else down (n - 1)\ndecreasing_by gone\n"
    )
    report = prover.repair_text(text)
    assert [hole.status for hole in report.holes] == ["proved"] * 4 and not errors_of(report.changes[0].after)


def test_a_line_picks_a_declaration_and_a_comment_excludes_one(prover):
    text = f"{RENAMED.format('a')}-- wayfinder: skip\n{RENAMED.format('b')}{RENAMED.format('c')}"
    assert [hole.status for hole in prover.repair_text(text).holes] == ["proved", "skipped", "proved"]
    assert [*by_name(prover.repair_text(text, line=7))] == ["c"]


def test_holes_are_still_proved_in_a_text_that_was_repaired(prover):
    text = f"{RENAMED.format('a')}theorem b (n : Nat) : n * 1 = n := sorry\n"
    assert [*by_name(prover.repair_text(text))] == ["a"]
    report = prover.prove_text(text)
    assert by_name(report)["b"].status == "proved" and "wayfinder repair" in report.notes[0].message


def test_line_ends_and_a_byte_order_mark_are_kept(prover, write):
    old = codecs.BOM_UTF8 + f"-- é\n{RENAMED.format('a')}".replace("\n", "\r\n").encode()
    path = write("A.lean", old)
    assert prover.repair(path, write=True).exit_status == 0
    assert path.read_bytes() == old.replace(b"add_commute", b"add_comm")


def test_deprecated_names_are_replaced_only_when_asked(wayfinder, write):
    text = (
        "theorem Nat.fresh {a b : Nat} (h : a < b) : a ≤ b := Nat.le_of_lt h\n"
        '@[deprecated Nat.fresh "Look elsewhere" (since := "2025-01-01")]\n'
        "theorem Nat.stale {a b : Nat} (h : a < b) : a ≤ b := Nat.le_of_lt h\n"
        "theorem user (h : 1 < n) : 1 ≤ n ∧ 1 ≤ n := ⟨Nat.stale h, by open Nat in exact stale h⟩\n"
    )
    path = write("A.lean", text)
    done = wayfinder("repair", "--offline", "--write", path)
    assert (done.returncode, path.read_text()) == (0, text) and "No broken proofs" in done.stdout
    assert wayfinder("repair", "--offline", "--write", "--deprecated", path).returncode == 0
    assert path.read_text() == text.replace("stale h", "fresh h")


def test_the_server_backend_mends_too(wayfinder, write):
    path = write("A.lean", RENAMED.format("a"))
    done = wayfinder("repair", "--offline", "--write", "--backend=server", "--timeout=120", "--no-cache", path)
    assert done.returncode == 0, done.stdout
    assert path.read_text() == RENAMED.format("a").replace("add_commute", "add_comm")


def test_a_file_that_the_budget_does_not_reach_is_open(wayfinder, write):
    done = wayfinder("repair", "--offline", "--budget=0.001", write("A.lean", RENAMED.format("a")))
    assert done.returncode == 1 and "--budget raises it" in done.stdout


def test_only_changed_declarations_are_mended_and_reported(wayfinder, git, write, tmp_path):
    path = write("A.lean", RENAMED.format("old"))
    git(tmp_path, commit=True)
    write("A.lean", RENAMED.format("old") + RENAMED.format("new"))
    options = ["--changed=HEAD", "--budget=300", "--json", "--sarif=out.sarif", "--patch=out.patch"]
    done = wayfinder("repair", "--offline", *options, cwd=tmp_path)
    assert [hole["declaration"] for hole in json.loads(done.stdout)["holes"]] == ["new"]
    assert len(json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"][0]["fixes"]) == 1
    git(tmp_path, "apply", "out.patch")
    assert path.read_text() == RENAMED.format("old") + RENAMED.format("new").replace("add_commute", "add_comm")
