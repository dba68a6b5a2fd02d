import json
import os

import pytest
from click.testing import CliRunner

from wayfinder import cache
from wayfinder.cli.main import main
from wayfinder.errors import WayfinderError, needs_extra
from wayfinder.folders import cache_folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYFINDER_CACHE", str(tmp_path))


def fill(part, name, megabytes, used):
    path = cache_folder(part) / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(bytes(megabytes << 20))
    os.utime(path, (used, used))
    return path


def test_a_damaged_record_is_forgotten():
    cache.remember("part", "key", {"proof": "rfl ⊢"})
    assert cache.recall("part", "key") == {"proof": "rfl ⊢"}
    path = cache_folder("part") / "key"
    for damaged in (path.read_bytes().replace(b"rfl", b"sim"), path.read_bytes()[:-3], b"\xff", b""):
        path.write_bytes(damaged)
        assert cache.recall("part", "key") is None


def test_the_least_recently_used_go_first_and_whole(monkeypatch):
    monkeypatch.setenv("WAYFINDER_CACHE_LIMIT", "2")
    files = [fill("a", "old/one", 1, 10), fill("a", "old/two", 1, 20), fill("b", "mid", 1, 30), fill("a", "new", 1, 40)]
    cache.trim_now_and_then()
    assert [file.exists() for file in files] == [False, False, True, True]


def test_clearing_leaves_what_is_not_ours(write):
    ours, other, theirs = fill("results", "x", 1, 0), fill("index", "y", 1, 0), write("notes/thesis.tex", "mine")
    shown = json.loads(CliRunner().invoke(main, ["cache", "clear", "results", "--json"]).stdout)
    assert shown["parts"] == {"index": 2**20} and not ours.exists()
    assert CliRunner().invoke(main, ["cache", "clear", "notes"]).exit_code == 2
    assert CliRunner().invoke(main, ["cache", "clear"]).exit_code == 0
    assert not other.exists() and theirs.read_text() == "mine"


def test_a_missing_extra_is_named():
    with pytest.raises(WayfinderError, match=r"wayfinder-lean\[train\]"), needs_extra("train"):
        import no_such_library  # noqa: F401
