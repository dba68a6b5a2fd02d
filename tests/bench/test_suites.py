"""`wayfinder bench` on a small library, from blanking to the plot."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest

from wayfinder.bench import contest, contestants, source
from wayfinder.bench.suite import Suite
from wayfinder.errors import WayfinderError
from wayfinder.settings import Settings

LIBRARY = """/- theorem in_a_comment : 1 = 1 := by decide -/
def double (n : Nat) := n + n
theorem by_rfl : double 1 = 2 := rfl
""" + "".join(
    f"/-- Number {n}. -/\ntheorem double_{n} (a : Nat) : double a + {n} = 2 * a + {n} := by\n  unfold double\n  omega\n"
    for n in range(8)
)
FIELD = ("--prover", "without=model,without=network,name=ours", "--rival", "omega", "--rival", "grind [double]")


@pytest.fixture(scope="module")
def played(tmp_path_factory, wayfinder):
    folder = tmp_path_factory.mktemp("bench")
    (folder / "Double.lean").write_text(LIBRARY, encoding="utf-8")
    (folder / "Broken.lean").write_text(LIBRARY + "#check nothing\n", encoding="utf-8")
    made = wayfinder("bench", "blank", "suite", "Double.lean", "Broken.lean", "--jobs", 1, cwd=folder)
    assert (made.stdout, made.stderr.count("left out Broken.lean")) == ("2 holes in 1 files\n", 1)
    done = wayfinder("bench", "run", "suite", *FIELD, "--timeout", 60, "--json", cwd=folder)
    return folder / "suite", json.loads(done.stdout)


@pytest.fixture
def suite(played, tmp_path):
    return shutil.copytree(played[0], tmp_path / "suite")


def test_the_prover_and_the_rivals_meet_the_same_holes(played):
    closed = {score["contestant"]: (score["closed"], score["tried"]) for score in played[1]["scores"]}
    won = ([2], [2])
    assert closed == {"omega, 60 s": ([0], [2]), "grind [double], 60 s": won, "any rival": won, "ours, 60 s": won}
    assert (played[0] / "Double.lean").read_text(encoding="utf-8").count(":= by sorry\n") == 2


def test_open_holes_stand_beside_their_authors_proofs(suite, wayfinder):
    listing = wayfinder("bench", "open", suite, "--by", "omega, 60 s").stdout
    assert listing.count("author: by\n  unfold double\n  omega\n") == listing.count("ours, 60 s closed it") == 2


def test_the_table_and_the_plot_agree(suite, wayfinder):
    pytest.importorskip("matplotlib")
    table = wayfinder("bench", "report", suite, "--plot", suite / "plot.svg").stdout
    assert [cell.strip() for cell in table.splitlines()[-1].split("|")[1:4]] == ["ours, 60 s", "2", "2"]
    assert "ours, 60 s: 2" in ElementTree.parse(suite / "plot.svg").getroot().itertext()


def test_only_what_is_not_recorded_is_run(suite):
    def jobs(tactic, redo=False, **selection):
        field = [contestants.rival(tactic, Settings(timeout=60))]
        return len(contest.plan(Suite.open(suite), field, contest.Selection(**selection), redo))

    assert (jobs("omega"), jobs("simp"), jobs("simp", declarations=("other*",))) == (0, 1, 0)
    assert (jobs("omega", redo=True), jobs("omega"), jobs("grind [double]")) == (1, 1, 0)
    with (suite / "Double.lean").open("a") as file:
        file.write("-- changed\n")
    assert jobs("grind [double]") == 1


def test_a_folder_blanked_by_others_is_a_suite(write, wayfinder):
    write("library/Lib/A.lean", "theorem a (n : Nat) : n < n + 1 := Nat.lt_succ_self n\n")
    folder = write("holes/Lib/A.lean", "theorem a (n : Nat) : n < n + 1 := by sorry\n").parents[1]
    arguments = ("bench", "run", folder, "--rival", "omega", "--rival-import", "Init.Omega", "--json")
    [found] = json.loads(wayfinder(*arguments, env={"LEAN_SRC_PATH": str(folder.parent / "library")}).stdout)["suites"]
    assert [(hole["line"], hole["author"]) for hole in found["holes"]] == [(1, "Nat.lt_succ_self n")]
    assert [attempt["closed"] for attempt in found["attempts"]] == [True]


def test_results_of_another_format_or_damaged_are_refused(suite):
    def plan():
        contest.plan(Suite.open(suite), [], contest.Selection())

    with closing(sqlite3.connect(suite / "bench.sqlite")) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(WayfinderError, match="format 99"):
        plan()
    (suite / "bench.sqlite").write_bytes(b"rubbish" * 1000)
    with pytest.raises(WayfinderError, match="damaged"):
        plan()
    (suite / "suite.json").write_text("[]")
    with pytest.raises(WayfinderError, match=r"suite\.json is damaged"):
        plan()


@pytest.mark.parametrize("configuration", ["speed=3", "timeout=soon", "without=everything", "model"])
def test_a_wrong_configuration_is_named(configuration, tmp_path):
    with pytest.raises(WayfinderError, match=configuration.partition("=")[0]):
        contestants.prover(configuration, tmp_path, {})


def test_the_seed_decides_which_proofs_go():
    texts = [source.blanked(LIBRARY, 8, random.Random(seed)) for seed in (0, 0, 1)]
    assert texts[0] == texts[1] != texts[2]
    assert all(text.count("sorry") == 2 and text.count("/-- Number") == 8 and ":= rfl" in text for text in texts)


def test_imports_are_added_after_the_header():
    text = "/- import Z -/\nmodule\nimport A -- why\n\ndef x := 1\n"
    assert source.with_imports(text, ["B"]) == text.replace("import A", "import A\npublic import B")
