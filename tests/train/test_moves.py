"""From practice on a small library to a move ranker."""

import numpy as np

from wayfinder.runtime.inference.guide import load_guide
from wayfinder.runtime.search.learned import predict
from wayfinder.runtime.search.order import kinds
from wayfinder.train.kinds import fit_kinds
from wayfinder.train.moves import read_searches, train_moves
from wayfinder.train.steps import read_steps

THEOREM = """\
def twice{n} : Nat → Nat | 0 => {n} | n + 1 => twice{n} n + 2
theorem twice{n}_eq (n : Nat) : twice{n} n = 2 * n + {n} ∧ 0 < twice{n} (n + 1) := by
  induction n <;> simp_all [twice{n}] <;> omega
"""


def test_practice_is_recorded_resumed_and_learned_from(wayfinder, write, tmp_path):
    path = write("Library.lean", "".join(THEOREM.format(n=n) for n in range(16)))
    command = ("practise", path, "--root", tmp_path, "--out", tmp_path / "out", "--timeout", "60", "--jobs", "1")
    assert "Closed 4 of 4 holes" in wayfinder(*command).stdout
    assert "Closed 0 of 0 holes" in wayfinder(*command).stdout
    assert {step.source for step in read_steps([tmp_path / "out"])} == {"prover"}

    searches = list(read_searches([tmp_path / "out"])) * 25
    fitted = fit_kinds(searches, kinds())
    changes = [fitted[name].chance - before.chance for name, before in kinds().items()]
    assert min(changes) < 0 < max(changes)  # Some kinds only failed, and some closed the goals.
    assert fitted["nlinarith"] == kinds()["nlinarith"]

    chance = train_moves(searches, load_guide(None))["chance"]
    tried = [(search["goals"][each["goal"]], each) for search in searches[:4] for each in search["attempts"]]
    predicted = predict(chance, [goal["signals"] | each["signals"] for goal, each in tried])
    closed = np.array([each["left"] == [] for _, each in tried])
    failed = np.array([each["left"] is None and not each["found"] for _, each in tried])
    assert predicted[closed].mean() > 2 * predicted[failed].mean()
