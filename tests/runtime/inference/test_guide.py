"""The shipped model."""

import subprocess
import sys

import numpy as np
import pytest

from wayfinder.model.banks import BANKS, FAMILIES
from wayfinder.model.goaltext import premise_text
from wayfinder.runtime.inference.guide import load_guide

ARITHMETIC = "a b : Nat\nh : a < b\n⊢ a + 1 ≤ b + 2"
ALGEBRA = "R : Type u\ninst✝ : CommSemiring R\nI J : Ideal R\nh : IsCoprime I J\n⊢ I ⊓ J = I • J"


def test_a_reading_is_whole():
    reading = load_guide(None).read(ARITHMETIC)
    assert reading.directions.keys() == reading.positions.keys() == set(BANKS)
    assert reading.families.keys() == FAMILIES.keys()
    for chances in (reading.families.values(), reading.decompose, *reading.directions.values()):
        assert sum(chances) == pytest.approx(1, abs=1e-4)
    assert np.linalg.norm(reading.embedding) == pytest.approx(1, abs=1e-4)
    assert 0 < reading.critic < 1


def test_it_tells_arithmetic_from_an_equivalence():
    arithmetic, both_ways = map(load_guide(None).read, (ARITHMETIC, "s t : List α\n⊢ (∃ a, a ∈ s) ↔ ∀ b, b ∈ t → P b"))
    assert arithmetic.anchors["omega-solvable"] > both_ways.anchors["omega-solvable"]
    assert arithmetic.families["construction"] < both_ways.families["construction"]
    assert arithmetic.progress < both_ways.progress


def test_the_gate_passes_an_unseen_library_and_not_noise():
    guide = load_guide(None)
    assert guide.read(ALGEBRA).in_domain
    assert not guide.read("⊢ ) = = toad ( , wall ] ∀ ) : paper + + ∧ kettle [ = ( of the , ,").in_domain


def test_closed_goals_reach_the_navigator_only():
    guide = load_guide(None)
    alone, later = guide.read(ARITHMETIC), guide.read(ARITHMETIC, [guide.read(ALGEBRA)])
    assert np.array_equal(alone.embedding, later.embedding)
    assert not np.array_equal(alone.features, later.features)


def test_premises_are_embedded_alike_alone_and_together():
    guide = load_guide(None)
    texts = [
        premise_text(f"lemma{count}", "∀ (n : Nat), n" + " + 0" * (count * 7 % 20) + " = n") for count in range(20)
    ]
    together = guide.embed_premises(texts)
    assert together[3] @ guide.embed_premises(texts[3:4])[0] == pytest.approx(1, abs=1e-3)
    assert guide.embed_premises([]).shape == (0, together.shape[1])


def test_it_needs_neither_torch_nor_transformers():
    script = (
        "import sys, wayfinder.runtime.inference.guide as g; g.load_guide(None).read('⊢ True'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"torch", "transformers", "tokenizers"}.isdisjoint(loaded)
