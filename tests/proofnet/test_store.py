import sqlite3
from contextlib import closing

import numpy as np
import pytest

from wayfinder.errors import WayfinderError
from wayfinder.folders import SHIPPED_NETWORK
from wayfinder.model.holdout import is_held_out
from wayfinder.proofnet.packed import HAS_PROOF
from wayfinder.proofnet.store import VERSIONS_KEPT, Store


@pytest.fixture
def path(tmp_path, packer, records):
    path = tmp_path / "a #1 100% network.sqlite"
    with closing(Store(path, writable=True)) as store:
        store.put([("v1", packer.declarations("M", records)), ("v1", packer.tactics())], packer)
    return path


def rows(path, query):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(query).fetchall()


def test_views_give_the_specified_tables_to_stock_sqlite(path):
    assert rows(path, "SELECT * FROM entities WHERE entity_id IN ('A.base', 'f', 'omega')") == [
        ("A.base", "lemma", "A", "base"),
        ("f", "def", "", "f"),
        ("omega", "tactic", "", "omega"),
    ]
    assert rows(
        path, "SELECT sign, depth FROM entity_positions WHERE entity_id = 'A.top_left' AND bank = 'CONTEXT'"
    ) == [(1, 2)]
    labels = rows(path, "SELECT label FROM entity_anchors JOIN anchors USING (anchor_id) WHERE entity_id = 'A.helper'")
    assert {label for (label,) in labels} == {
        *("const:Eq", "const:f", "const:g", "word:a", "word:helper", "equality", "simp")
    }
    assert set(rows(path, "SELECT * FROM entity_links")) == {
        ("A.helper", "A.base", "depends_on", 1.0),
        ("A.top_left", "A.helper", "depends_on", 1.0),
        ("A.top_left", "B.«odd name»", "depends_on", 0.5),
        ("A.base", "A.helper", "same_namespace", 1.0),
        ("A.helper", "A.top_left", "same_namespace", 1.0),
    }
    idf = dict(rows(path, "SELECT label, idf_value FROM anchor_idf JOIN anchors USING (anchor_id)"))
    assert idf["const:rare"] - idf["const:Eq"] == pytest.approx(np.log(4))


def test_a_module_comes_back_only_whole_and_for_its_own_content(path, packer, records):
    with closing(Store(path, writable=True)) as store:
        assert store.get("M", "v1") == packer.declarations("M", records)
        assert store.get("M", "v2") is None
        rows(path, "UPDATE shelves SET lines = zeroblob(length(lines))")
        assert store.get("M", "v1") is None


def test_old_versions_of_a_module_are_dropped(path, packer):
    with closing(Store(path, writable=True)) as store:
        store.put([(f"w{number}", packer.declarations("M", [])) for number in range(VERSIONS_KEPT)], packer)
        assert store.get("M", "v1") is None
        assert store.get("M", "w0") is not None


def test_another_format_is_refused(path):
    rows(path, "PRAGMA user_version = 99")
    with pytest.raises(WayfinderError, match="format 99"):
        Store(path)


def test_the_bundled_network_has_nothing_from_held_out_proofs():
    assert SHIPPED_NETWORK.stat().st_size < 15e6
    with closing(Store(SHIPPED_NETWORK)) as store:
        packed_modules = [store.get(*each) for each in store.contents().items()]
    held_out = [packed for packed in packed_modules if is_held_out(packed.module)]
    assert sum(packed.size for packed in held_out) > 1000
    for packed in held_out:
        assert not packed.columns["links_keys"]
        assert not any(flags & HAS_PROOF for flags in packed.columns["flags"])
    assert sum(len(packed.columns["links_places"]) for packed in packed_modules) > 50_000
