"""Whatever a reader is given, it returns or raises a `WayfinderError`. The inputs are mutations of good ones."""

import json
import random
import re
from contextlib import suppress

import pytest

from wayfinder.bench import source as blanking
from wayfinder.bench.suite import Suite
from wayfinder.errors import WayfinderError
from wayfinder.integrations import sorrydb
from wayfinder.model import banks, goalshape, goaltext
from wayfinder.model.manifest import FORMAT, read_manifest
from wayfinder.runtime.lean.plain.goals import read_goal, split_goals
from wayfinder.runtime.run.targets import find_targets, split_place
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.scan import Scan, imports_in
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import load_settings
from wayfinder.train.steps import read_steps

LEAN = """module
public import Init.Data.List.Basic -- wayfinder: skip
namespace A.«b c»
/-- A /- nested -/ doc. -/
@[simp] private theorem t (n : Nat) (h : let k := 'x'; s!"{n}" = r#"a"#) : n ∈ [⟨1, 2⟩] := by sorry
open Nat in
mutual
instance (priority := 1) : C where
  f := admit
theorem u : ∀ n, n = n
  | 0 => (sorry)
end
end A.«b c»
"""
GOAL = """case succ.h
α : Type u
inst✝ : BEq α
x✝¹ y : List α := [a, b]
ih : ∀ ⦃n : Nat⦄ [Foo n], (fun x => x ∈ y) n ↔
  ¬∃ k, f ⟨k, ?m.1⟩ = { s with a := 1 }
⊢ if x ≤ y then (match x with | [] => 0) + -1 < 2 else ∀ z ∈ y, p z → False"""
SETTINGS = """timeout = 2.5
jobs = 2
offline = true
model = "bundle"
without = ["model"]
exclude = ["Scratch/**"]
tactics = ["my_tactic"]
"""
STEP = {
    "theorem_id": "Nat.foo",
    "goal_state": "n : Nat\n⊢ n = n",
    "step_index": 0,
    "total_steps": 1,
    "nav_labels": {"structure": -1, "automation": -1, "decompose": 0},
    "anchor_labels": ["equality"],
    "ground_truth": {"tactic": "rfl", "premises": ["Eq.refl"], "remaining_steps": 0, "solvable": True},
    "bank_positions": {"DEPTH": [-1, 2]},
}
MANIFEST = {"format": FORMAT, "precision": "ternary", "files": {"encoder.onnx": "00"}}
PLACE = {"path": "A.lean", "start_line": 1, "start_column": 0, "end_line": 1, "end_column": 5}
SORRIES = {"sorries": [{"repo": {"remote": "r", "commit": "c", "lean_version": "v"}, "location": PLACE}]}
ODD = [
    *(
        b"\0",
        b"\xff",
        b"\xef\xbb\xbf",
        b"\r",
        b"\n",
        b"\t",
        b"\\",
        b"\\u0000",
        b"\\ud800",
        b"~",
        b"~nobody-here/",
        b"/",
    ),
    *(b"null", b"[]", b"{}", b'""', b"true", b"-1", b"nan", b"NaN", b"1e999", b"9" * 5000, b"x" * 5000, b"[" * 3000),
]


def mutated(data, chance):
    tokens = re.findall(rb'"\w*"|[\w\x80-\xff]+|.', data, re.S)
    for _ in range(chance.randint(1, 4)):
        at, source = chance.randrange(len(tokens) + 1), chance.randrange(len(tokens) + 1)
        new = chance.choice([[], [chance.choice(ODD)], tokens[source : source + chance.randint(1, 5)]])
        tokens[at : at + chance.choice([0, 1, 1, 1, 3, len(tokens)])] = new
    return b"".join(tokens)


def lean(path):
    text = Source.read(path).text
    scan, outline = Scan(text), Outline(text)
    assert len(scan.code) == len(outline.code) == len(text)
    assert all(text[start:end] in ("sorry", "admit") for start, end in outline.holes)
    imports_in(text)
    find_targets([path], {})
    blanking.authors_proofs(blanking.blanked(blanking.with_imports(text, ["A"]), 9, random.Random(0)), text)


def goal(path):
    text = path.read_text(encoding="utf-8", errors="replace")
    goaltext.premise_text("name", text)
    goalshape.shape(text)
    banks.coarse_anchors(text)
    banks.bank_positions(text, [text])
    for each in split_goals(text):
        read_goal(each, {})


def recipe(path):
    pytest.importorskip("yaml")
    from wayfinder.train.recipe import load_recipe

    load_recipe(str(path))


def sorries(path):
    list(sorrydb.answers(sorrydb.read_list(path), path.parent, {}))


READERS = {
    "A.lean": (LEAN, lean),
    "goal.txt": (GOAL, goal),
    "place.txt": ("Folder/A.lean:12:3", lambda path: split_place(path.read_bytes().decode(errors="surrogateescape"))),
    "wayfinder.toml": (SETTINGS, lambda path: load_settings(path.parent)),
    "steps.jsonl": (json.dumps(STEP, ensure_ascii=False), lambda path: list(read_steps([path]))),
    "recipe.yaml": ("steps: 20\nlearning_rate: 1e-3\nencoder: ternary\nnavigable_banks: [STRUCTURE]\n", recipe),
    "sorries.json": (json.dumps(SORRIES), sorries),
    "suite.json": ('{"format": 1, "library": "/library"}', lambda path: Suite.open(path.parent)),
    "manifest.json": (json.dumps(MANIFEST), lambda path: read_manifest(path.parent)),
}


@pytest.mark.parametrize("name", READERS)
def test_no_input_crashes_a_reader(name, write, chance, effort):
    sample, read = READERS[name]
    read(write(name, sample))
    crashes = {}
    for _ in range(200 * effort):
        path = write(name, given := mutated(sample.encode(), chance))
        try:
            with suppress(WayfinderError):
                read(path)
        except Exception as error:
            crashes[f"{error!r:.80}"] = re.sub(rb"(.)\1{20,}", rb"\1\1\1...", given)
    assert not crashes, "\n".join(f"{error} on {given!r}" for error, given in crashes.items())
