from contextlib import closing
from random import Random

import numpy as np
import pytest

from wayfinder.errors import WayfinderError
from wayfinder.model.holdout import is_held_out
from wayfinder.runtime.inference.dense import Stage
from wayfinder.runtime.premises.indexer import Folders, read_modules
from wayfinder.runtime.premises.library import Library
from wayfinder.runtime.premises.ranker import load_ranker
from wayfinder.runtime.premises.replay import all_imports, exercises
from wayfinder.train import ranker
from wayfinder.train.dense import fit_dense

MODULE = "Init.Data.Nat.Lcm"


def test_a_dense_network_learns_calibrated_odds():
    random = np.random.default_rng(0)
    inputs = random.uniform(90, 110, (20_000, 2)).astype(np.float32)
    chance = np.where((inputs[:, 0] > 100) ^ (inputs[:, 1] > 100), 0.8, 0.1)
    labels = (random.random(len(chance)) < chance).astype(np.float32)
    stage = Stage("xy", fit_dense(inputs, labels, np.ones_like(labels), (16,), steps=1500, rate=0.02))
    logits = stage({"x": np.array([95, 105]), "y": np.array([95, 95])})
    assert 1 / (1 + np.exp(-logits)) == pytest.approx([0.1, 0.8], abs=0.1)


def test_an_exercise_sees_neither_its_own_proof_nor_what_follows(toolchain):
    folders = Folders(toolchain)
    [(_, records)] = read_modules(folders, [MODULE])
    imports, lines = all_imports(folders, MODULE), {record["name"]: record["line"] for record in records}
    assert MODULE not in imports and "Init.Prelude" in imports
    with closing(Library(folders)) as library:
        posed = list(exercises(library.network(imports), MODULE, records, 5, Random(0)))
    assert len(posed) == 5
    for exercise in posed:
        visible = map(exercise.network.name, exercise.network.named(list(lines)))
        assert set(visible) == {name for name, line in lines.items() if line < lines[exercise.name]}
        assert exercise.goal.keys() == {"constants", "pairs", "hypotheses", "equation"}


def test_training_gives_a_ranker_that_loads(toolchain, tmp_path, monkeypatch):
    assert not is_held_out(MODULE)
    monkeypatch.setitem(ranker.GOALS_PER_MODULE, "Init", 6)
    trained = ranker.train_ranker(Folders(toolchain), [MODULE], steps=50)
    trained.save(path := tmp_path / "ranker.npz")
    loaded, shipped = load_ranker(path), load_ranker()
    assert (loaded.first.signals, loaded.second.signals) == (shipped.first.signals, shipped.second.signals)
    signals = {name: np.arange(3) / 3 for name in loaded.second.signals}
    assert loaded.second(signals) == pytest.approx(trained.second(signals), abs=1e-4)

    (damaged := tmp_path / "damaged.npz").write_bytes(path.read_bytes()[:999])
    with pytest.raises(WayfinderError, match="damaged"):
        load_ranker(damaged)
