import math

import numpy as np
import pytest

from wayfinder.train.data import UNKNOWN, Examples
from wayfinder.train.labels import attempt_step
from wayfinder.train.objective import Objective
from wayfinder.train.recipe import load_recipe
from wayfinder.train.start import new_model


@pytest.fixture(scope="module")
def model(toy_steps, tiny):
    return new_model(load_recipe("base", tiny()), toy_steps)


def test_history_is_the_goals_closed_earlier_in_the_same_proof(toy_steps, model):
    examples = Examples(toy_steps, model.layout)
    assert [examples.closed_before(row) for row in range(6)] == [[], [], [1], [], [], [4]]
    batch = examples.batch([2, 1, 4], np.random.default_rng(0))
    assert batch.history.tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0]]
    assert batch.positives.tolist() == [[False, False], [True, False], [False, True]]


def test_an_epoch_has_each_step_once(toy_steps, model):
    assert sorted(Examples(toy_steps, model.layout).epoch(np.random.default_rng(1))) == list(range(len(toy_steps)))


@pytest.mark.parametrize("outcome", ["failed", "advanced"])
def test_an_attempt_that_led_nowhere_teaches_no_direction(model, outcome):
    examples = Examples([attempt_step("M", "t", "⊢ f = g", "omega", outcome, 0.1)], model.layout)
    assert all((examples.targets[name] == UNKNOWN).all() for name in ("directions", "families", "decompose"))
    anchors = dict(zip(model.layout.anchors, examples.targets["anchors"][0].tolist(), strict=True))
    assert {name: anchors[name] for name in model.layout.step_anchors if not math.isnan(anchors[name])} == {
        "omega-solvable": 0
    }
    random = np.random.default_rng(0)
    total, losses = Objective(model, rename=0.5)(examples.batch([0], random), random)
    assert total.isfinite()
    assert losses["navigation"] == 0
