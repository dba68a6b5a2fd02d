from wayfinder.bench.network import measure_network
from wayfinder.bench.recall import measure_recall
from wayfinder.runtime.premises.indexer import Folders

MODULE = "Init.Data.Nat.Lcm"


def test_recall_of_each_selector(toolchain):
    recall = measure_recall(Folders(toolchain), [MODULE], per_module=3)
    assert recall.goals == 3
    assert {"Sine Qua Non", "MePo", "anchors", "spreading", "nearness", "unification", "encoder"} < {*recall.selectors}
    assert all(0 <= shares[16] <= shares[32] <= 1 for shares in recall.selectors.values())
    assert recall.selectors["learned fusion"][32] > 0.3


def test_a_network_grows_to_the_size_asked_for(toolchain):
    figures = measure_network(Folders(toolchain), [MODULE], 500, queries=5)
    assert figures["declarations"] == 500 > figures["theorems read"] > 0
