"""A toy library whose proofs follow from the look of their goals, and a recipe small enough to learn it at once."""

from dataclasses import replace

import pytest

from wayfinder.train.labels import attempt_step
from wayfinder.train.steps import step_line

TINY = "embed_dim=32 layers=1 attention_heads=2 feed_forward_dim=32 feature_dim=32 bridge_dim=32 navigator_dim=32"
TINY += " retrieval_dim=16 max_tokens=24 batch_size=16 anchor_min_steps=1 precision=fp32 learning_rate=0.01"


@pytest.fixture(scope="session")
def toy_steps():
    steps = []
    for module in ("Init.Data.List.Lemmas", "Init.Data.Array.Find"):  # The second is held out.
        for number, name in enumerate(["length", "sum", "head", "count"] * 2):
            context = f"xs : List Nat\nn : Nat\nh : n < {number}\n⊢ "
            equation, bound = f"{name} xs = {name} (reverse xs)", f"n ≤ {number} + 1"
            proof = [
                (f"{equation} ∧ {bound}", "constructor", "advanced", {"remaining": 2}),
                (equation, f"simp [{name}_reverse]", "closed", {"parent": 0, "premises": [f"{name}_reverse"]}),
                (bound, "omega", "closed", {"parent": 0}),
            ]
            statements = {f"{name}_reverse": f"∀ (l : List Nat), {name} (reverse l) = {name} l"}
            for index, (target, tactic, outcome, more) in enumerate(proof):
                step = attempt_step(module, f"t{number}", context + target, tactic, outcome, 0.0, 0)
                steps.append(replace(step, source="author", index=index, total=3, statements=statements, **more))
    return steps


@pytest.fixture(scope="session")
def toy_data(toy_steps, tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "steps.jsonl"
    path.write_text("".join(map(step_line, toy_steps)), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def tiny():
    """`tiny("steps=3")` is the overrides of a tiny model."""
    return lambda more="": f"{TINY} {more}".split()
