import json

import pytest

from wayfinder.errors import WayfinderError
from wayfinder.train.labels import attempt_step
from wayfinder.train.steps import read_steps, step_line

# The least that a record holds: three of the six directions, and none of the fields that `extract` adds.
MINIMAL = {
    "goal_state": "⊢ ∀ x : ℕ, 0 + x = x",
    "theorem_id": "Nat.zero_add",
    "step_index": 0,
    "total_steps": 1,
    "nav_labels": {"structure": -1, "automation": -1, "decompose": -1},
    "anchor_labels": ["nat-arithmetic", "equality", "universal-quantifier", "omega-solvable", "one-liner"],
    "ground_truth": {"tactic": "omega", "premises": [], "remaining_steps": 0, "solvable": True},
    "bank_positions": {"STRUCTURE": [0, 0], "DOMAIN": [-1, 1], "DEPTH": [-1, 2], "AUTOMATION": [-1, 2]},
}


def test_a_minimal_record_loads_however_it_was_saved(write):
    line = json.dumps(MINIMAL, ensure_ascii=False)
    [step] = read_steps([write("plain.jsonl", line)])
    assert step.directions == {"STRUCTURE": -1, "AUTOMATION": -1, "DECOMPOSITION": -1}
    assert (step.tactic, step.outcome, step.is_right) == ("omega", "closed", True)
    assert list(read_steps([write("windows.jsonl", f"\ufeff{line}\r\n\r\n{line}\r\n")])) == [step, step]


def test_a_step_survives_its_line(write):
    step = attempt_step("M", "t", "a\u2028b : Nat\n⊢ a = a", "simp [foo]", "failed", 0.25)
    [read] = read_steps([write("steps.jsonl", step_line(step))])
    assert step_line(read) == step_line(step)
    assert (read.tactic, read.seconds, read.is_right) == ("simp [foo]", 0.25, False)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"goal_state": ""}, "goal_state"),
        ({"step_index": True}, "step_index"),
        ({"nav_labels": {"structure": 2}}, "nav_labels.structure"),
        ({"nav_labels": {"structur": 1}}, "nav_labels.structur"),
        ({"anchor_labels": "equality"}, "anchor_labels"),
        ({"ground_truth": {"tactic": "omega"}}, "ground_truth.remaining_steps"),
        ({"ground_truth": None}, "ground_truth"),
        ({"bank_positions": {"DEPTH": [0, 2]}}, "bank_positions.DEPTH"),
        ({"seconds": float("nan")}, "seconds"),
        ({"outcome": "won"}, "outcome"),
        ({"version": 99}, "version"),
    ],
)
def test_a_bad_field_is_refused_with_its_place(write, change, field):
    path = write("steps.jsonl", f"{json.dumps(MINIMAL)}\n{json.dumps(MINIMAL | change)}\n")
    with pytest.raises(WayfinderError, match=rf"steps\.jsonl:2: `{field}`"):
        list(read_steps([path]))


@pytest.mark.parametrize("line", [b'{"goal_state": "cut of', b"[1]", b"\xff\xfe{\x00"])
def test_a_line_that_is_no_record_is_refused(write, line):
    with pytest.raises(WayfinderError, match=r"steps\.jsonl:1: .*JSON"):
        list(read_steps([write("steps.jsonl", line)]))
