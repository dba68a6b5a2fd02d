"""Files that commit `dddbdc1` made still open. The shipped bundle and rankers are that commit's too."""

import json
import shutil
from pathlib import Path

from wayfinder.train.moves import read_searches
from wayfinder.train.steps import read_steps, step_line

FILES = Path(__file__).parent / "version1"


def test_training_data_opens_whole():
    lines = (FILES / "steps" / "Small.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(step_line(step)) for step in read_steps([FILES / "steps"])] == [*map(json.loads, lines)]


def test_practice_records_open():
    (search,) = read_searches([FILES / "practice"])
    assert search["goals"][0]["text"] == "xs : List Nat\n⊢ (xs ++ []).length = xs.length"
    assert [step.source for step in read_steps([FILES / "practice"])] == ["prover"]


def test_a_suite_keeps_its_results(wayfinder, tmp_path):
    suite = shutil.copytree(FILES / "suite", tmp_path / "suite")
    (found,) = json.loads(wayfinder("bench", "report", suite, "--json").stdout)["suites"]
    assert sorted(attempt["closed"] for attempt in found["attempts"]) == [False, False, True, True]


def test_the_report_has_every_field_that_it_had(wayfinder):
    old = json.loads((FILES / "report.json").read_text(encoding="utf-8"))
    new = json.loads(wayfinder("prove", "--json", "--no-cache", "Holes.lean", cwd=FILES / "suite").stdout)
    assert (new.keys(), new["schema"], new["summary"].keys()) == (old.keys(), old["schema"], old["summary"].keys())
    varying = {"seconds": None, "reason": None}
    kept = [{name: hole[name] for name in old["holes"][0]} | varying for hole in new["holes"]]
    assert kept == [hole | varying for hole in old["holes"]]
