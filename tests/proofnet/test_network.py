import numpy as np
import pytest

from wayfinder.proofnet.anchors import key_of, stem_of
from wayfinder.proofnet.navigate import Query, bank_scores, navigate
from wayfinder.proofnet.network import Network, best
from wayfinder.proofnet.spread import spread


@pytest.fixture(params=["flat", "layered"])
def network(request, packer, records):
    lower, upper = packer.declarations("Lower", records[:2]), packer.declarations("Upper", records[2:])
    return Network([lower, upper]) if request.param == "flat" else Network([upper], below=Network([lower]))


def test_entities_are_found_by_name(network):
    found = network.named(["A.top_left", "missing", "A.base"])
    assert [(network.module(each), network.name(each)) for each in found] == [
        ("Upper", "A.top_left"),
        ("Lower", "A.base"),
    ]


def test_anchor_score_is_the_matched_share_of_idf(network):
    rare, g = np.log(6 / 1), np.log(6 / 2)
    found = dict(navigate(network, Query(prefer=["const:rare", "const:g"])))
    assert found == pytest.approx({"A.top_left": 1, "A.helper": g / (g + rare)})


def test_each_avoided_anchor_halves_the_score(network):
    found = dict(navigate(network, Query(prefer=["const:g"], avoid=["const:rare", "word:left"])))
    assert found == pytest.approx({"A.helper": 1, "A.top_left": 0.25})


def test_seeds_weigh_by_shared_constants(network):
    names = [name for name, _ in navigate(network, Query(prefer=["const:Eq"], seeds=["A.top_left"]))]
    assert names[:2] == ["A.top_left", "A.helper"]


def test_definitions_are_a_kind_of_their_own(network):
    assert navigate(network, Query(prefer=["const:f"]), kind="def") == [("f", pytest.approx(1))]


def test_bank_scores(network):
    entities = network.named(["A.top_left", "A.base"])  # three hypotheses, and none
    assert bank_scores(network, entities, {"CONTEXT": 1}).tolist() == [1, 1 / 2]
    assert bank_scores(network, entities, {"CONTEXT": -1}).tolist() == [1 / 3, 1]


def test_directions_lead_to_their_family_of_tactics(packer):
    directions = {"STRUCTURE": 0, "AUTOMATION": 1, "DECOMPOSITION": 0, "DOMAIN": 0, "DEPTH": 0, "CONTEXT": 1}
    assert navigate(Network([packer.tactics()]), Query(directions), "tactic", limit=1) == [("intro", 1)]


def test_activation_decays_along_links(network):
    def reached(depth):
        entities, levels = spread(network, network.named(["A.top_left"]), np.ones(1), depth)
        return dict(zip(map(network.name, entities), levels, strict=True))

    assert reached(3) == pytest.approx({"A.helper": 0.8, "A.base": 0.64, "B.«odd name»": 0.4})
    assert "A.base" not in reached(1)


def test_spreading_follows_the_twenty_heaviest_links(packer, theorem):
    names = [f"lemma{number}" for number in range(30)]
    records = [*(theorem(name, "f") for name in names), theorem("user", "f", used=names[:15], cited=names[15:])]
    network = Network([packer.declarations("M", records)])
    entities, _ = spread(network, network.named(["user"]), np.ones(1))
    assert set(map(network.name, entities)) == {*names[15:], *names[:5]}


def test_an_empty_network_answers_nothing():
    network = Network([], below=Network([]))
    assert navigate(network, Query(prefer=["const:f"])) == []
    assert network.find(np.array([key_of("f")], np.uint32)).tolist() == [-1]


def test_stems_carry_a_change_of_name():
    changed = stem_of("List.foo_left") + stem_of("Vector.bar_right") - stem_of("Array.bar_left")
    assert changed % 2**32 == stem_of("foo_right")


@pytest.mark.parametrize("size", [0, 5, 100, 50_000])
@pytest.mark.parametrize("values", [1, 3, 10**6])
def test_best_agrees_with_sorting(size, values):
    scores = np.random.default_rng(size).integers(values, size=size).astype(float)
    assert best(scores, 10).tolist() == np.argsort(-scores, kind="stable")[:10].tolist()
