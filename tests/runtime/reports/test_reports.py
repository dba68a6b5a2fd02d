"""Each form of report, on names and goals that try to be something else."""

import html
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest

from wayfinder.records import Change, Problem, Report, Result
from wayfinder.runtime.reports import github
from wayfinder.runtime.reports.findings import finding
from wayfinder.runtime.reports.patch import patch
from wayfinder.runtime.reports.sarif import sarif

SARIF_SCHEMA = os.environ.get("WAYFINDER_TEST_SARIF_SCHEMA")
NASTY = "x\n\n::error::50% {0} </pre><img src=x> [a](b) \x1b[2J"
NAME = "sub/a b,c:#ü.lean"
PROVED = Result(NAME, 2, 4, 2, 9, "proved", NASTY, NASTY, proof="simp\n  rfl")
OPEN = replace(PROVED, status="open", proof=None, reason="no time")
HOLES = (
    PROVED,
    replace(OPEN, reason=NASTY, false=True),
    OPEN,
    replace(PROVED, status="conditional", rests_on=(NASTY,)),
    replace(OPEN, status="skipped"),
)
REPORT = Report(HOLES, errors=(Problem(NAME, NASTY),))


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch, git):
    git(tmp_path, "init", "-q")
    monkeypatch.chdir(tmp_path)


def test_a_finding_is_one_line_and_then_indented_text():
    headline, *rest = finding(PROVED, goal=True).split("\n")
    assert headline.startswith(f"{NAME}:2:4: info: ") and "\x1b" not in headline
    assert all(line.startswith("    ") for line in rest if line)


def test_annotations_are_for_proofs_and_false_goals_only():
    warning, notice = github.annotations(REPORT)
    for line, kind in ((warning, "warning"), (notice, "notice")):
        properties, message = re.fullmatch(f"::{kind} ([^:\n]*)::(.*)", line).groups()
        assert {key: unquote(value) for key, value in (pair.split("=") for pair in properties.split(","))}[
            "file"
        ] == NAME
        assert "::error::50% {0}" in unquote(message)
    assert unquote(notice).endswith("\nsimp\n  rfl") and "line=2,col=5,endColumn=10" in notice


def test_the_summary_keeps_text_as_text_and_fits_the_limit():
    text = github.summary(REPORT)
    assert set(re.findall(r"</?(\w+)", text)) == {"table", "tr", "th", "td", "pre"}
    assert all("\n\n" not in table for table in re.findall(r"<table>.*?</table>", text, re.S))
    assert NASTY[:-4] in html.unescape(text) and "no time" not in text
    large = github.summary(Report((replace(PROVED, goal="⊢" * 100_000),) * 300))
    assert len(large.encode()) < 2**20 and "more." in large


def test_annotations_beyond_githubs_limit_are_counted():
    lines = github.annotations(Report(holes=(PROVED,) * 25))
    assert len(lines) == 10 and "16 more proofs" in lines[-1]


def test_sarif_has_the_proofs_as_fixes():
    (run,) = sarif(REPORT)["runs"]
    assert [(result["ruleId"], "fixes" in result) for result in run["results"]] == [
        ("proved", True),
        ("false", False),
        ("open", False),
        ("conditional", False),
    ]
    (change,) = run["results"][0]["fixes"][0]["artifactChanges"]
    assert change["artifactLocation"] == {"uri": "sub/a%20b%2Cc%3A%23%C3%BC.lean"}
    region = {"startLine": 2, "startColumn": 5, "endLine": 2, "endColumn": 10}
    assert change["replacements"] == [{"deletedRegion": region, "insertedContent": {"text": PROVED.proof}}]
    assert r"{{0}} </pre><img src=x> \[a\](b)" in run["results"][0]["message"]["text"]
    assert run["invocations"][0]["executionSuccessful"] and run["invocations"][0]["toolExecutionNotifications"]


@pytest.mark.skipif(SARIF_SCHEMA is None, reason="WAYFINDER_TEST_SARIF_SCHEMA names OASIS's sarif-schema-2.1.0.json")
@pytest.mark.parametrize("report", [REPORT, Report()])
def test_sarif_is_valid(report):
    jsonschema.validate(sarif(report), json.loads(Path(SARIF_SCHEMA).read_bytes()))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_git_applies_the_patch_from_any_folder(write, git, tmp_path, monkeypatch):
    texts = {NAME: b"a\r\nsorry\r\n\xff\x0c\rz", 'sub/"q\\\n\t.lean': b"-- a\nsorry", "sub/plain.lean": b"sorry\n"}
    paths = {name: write(name, data) for name, data in texts.items()}
    monkeypatch.chdir("sub")
    changes = [Change(name, paths[name], data, data.replace(b"sorry", b"a\n b"), False) for name, data in texts.items()]
    git(tmp_path, "apply", write("proofs.patch", patch(Report(changes=tuple(changes)))))
    assert [change.path.read_bytes() for change in changes] == [change.after for change in changes]
