"""The `wayfinder` tactic, driven as an editor drives it: through `lake serve`, on text that was never saved."""

import json
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from wayfinder.runtime.lean.lsp import frame, read_message
from wayfinder.runtime.lean.process import Process

UNSAVED = """\
import Wayfinder
def double (n : Nat) := n + n
theorem first (𝓝 : Nat) : double 𝓝 = 2 * 𝓝 := by wayfinder 60
theorem second : 1 = 2 := by
  wayfinder 60
theorem half_typed : (
"""
# It is true, and far beyond the search.
HARD = """\
import Wayfinder
def total : Nat → Nat
  | 0 => 0
  | n + 1 => total n + (n + 1)
theorem hard (n : Nat) : total 0 = 0 ∧ ∃ a b c, n = total a + total b + total c := by
  wayfinder 2 [total]
"""


class Editor:
    def __init__(self, toolchain, path):
        command = [toolchain.program("lake"), "serve"]
        self.server = Process(command, path.parent, toolchain.environment(), 16_000, read_message)
        self.document, self.version, self.diagnostics = {"uri": path.as_uri()}, 0, []
        self.request("initialize", {"processId": None, "rootUri": path.parent.as_uri(), "capabilities": {}})
        self.server.send(frame({"method": "initialized", "params": {}}))

    def edit(self, text):
        self.version += 1
        document = {**self.document, "version": self.version}
        if self.version == 1:
            method, params = "didOpen", {"textDocument": {**document, "languageId": "lean4", "text": text}}
        else:
            method, params = "didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
        self.server.send(frame({"method": f"textDocument/{method}", "params": params}))
        return document

    def show(self, text):
        self.request("textDocument/waitForDiagnostics", self.edit(text))
        return {each["range"]["start"]["line"] + 1: each for each in self.diagnostics}

    def suggested(self, diagnostic):
        asked = {"textDocument": self.document, "range": diagnostic["range"], "context": {"diagnostics": []}}
        (action,) = (each for each in self.request("textDocument/codeAction", asked) if "Try this" in each["title"])
        (edit,) = action["edit"]["documentChanges"][0]["edits"]
        return edit

    def request(self, method, params):
        self.server.send(frame({"id": "ours", "method": method, "params": params}))
        while True:
            message = json.loads(self.server.receive(time.monotonic() + 900))
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics = message["params"]["diagnostics"]
            elif message.get("id") == "ours":
                return message["result"]


@pytest.fixture
def project(installed, write, tmp_path):
    shutil.copytree(installed / "editor", tmp_path / "editor", ignore=shutil.ignore_patterns(".lake"))
    write(
        "p/lakefile.toml", 'name = "p"\n[[require]]\nname = "wayfinder"\npath = "../editor"\n[[lean_lib]]\nname = "P"\n'
    )
    return write("p/P.lean", "import Wayfinder\n")


def helpers():
    return [child for child in psutil.Process().children(recursive=True) if child.cmdline()[-1:] == ["editor"]]


@pytest.fixture
def editor(project, toolchain, write, monkeypatch):
    if os.name == "nt":
        pytest.skip("the launcher is a shell script")
    launcher = write("launcher", f'#!/bin/sh\nexec "{sys.executable}" -m wayfinder "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("WAYFINDER", str(launcher))
    editor = Editor(toolchain, project)
    yield editor
    editor.server.kill()


def test_the_tactic_offers_a_proof_that_replaces_it(editor, project, toolchain, monkeypatch):
    said = editor.show(UNSAVED)
    assert said[3]["message"].startswith("Try this:"), said
    assert said[5]["severity"] == 1 and "No proof" in said[5]["message"]
    (helper,) = helpers()

    edit = editor.suggested(said[3])
    assert edit["range"] == {"start": {"line": 2, "character": 52}, "end": {"line": 2, "character": 64}}
    taken = UNSAVED.replace("wayfinder 60", edit["newText"], 1).partition("theorem second")[0]

    resting = "opaque k : Nat\ntheorem later : k = 3 := sorry\nexample : 3 = k := by wayfinder 5\n"
    editor.show(taken + resting)
    assert any("it rests on later" in each["message"] for each in editor.diagnostics), editor.diagnostics
    assert helpers() == [helper]
    alone = taken.removeprefix("import Wayfinder\n").encode()
    assert subprocess.run([toolchain.program("lean"), "--stdin"], input=alone, capture_output=True).stdout == b""

    monkeypatch.setenv("WAYFINDER", "no-such-program")
    project.write_text("module\nimport Wayfinder\nexample : True := by wayfinder\n")
    done = subprocess.run([toolchain.program("lake"), "build", "P"], cwd=project.parent, capture_output=True, text=True)
    assert "`no-such-program editor` did not answer" in done.stdout


def test_hints_failure_and_cancellation(editor, write):
    write("p/wayfinder.toml", "no_cache = true\n")
    editor.show(HARD)
    (failure,) = (each for each in editor.diagnostics if each["severity"] == 1)
    for words in ("No proof", "The best unfinished proof:", "Goal 1 of", "⊢", "The goal "):
        assert words in failure["message"]
    edit = editor.suggested(failure)
    assert edit["range"] == {"start": {"line": 5, "character": 2}, "end": {"line": 5, "character": 21}}
    editor.show(HARD.replace("wayfinder 2 [total]", edit["newText"]))
    assert [(each["severity"], "sorry" in each["message"]) for each in editor.diagnostics] == [(2, True)]

    # The last request would wait for an hour if this search went on.
    (helper,) = helpers()
    idle = sum(helper.cpu_times()[:2])
    editor.edit(HARD.replace("wayfinder 2 [total]", "wayfinder [] 3600").replace("hard", "long"))
    for _ in range(3000):
        if sum(helper.cpu_times()[:2]) > idle + 0.3:
            break
        time.sleep(0.1)
    else:
        pytest.fail("the search did not start")
    editor.show(HARD.partition("theorem")[0] + "example : total 1 = 1 := by wayfinder [total, «no such».x,] 60\n")
    suggestion, warning = sorted(editor.diagnostics, key=lambda each: -each["severity"])
    assert "Lean knows no `«no such».x` here" in warning["message"]
    assert editor.suggested(suggestion)["range"]["end"]["character"] == 62 and helpers() == [helper]


def test_the_first_version_of_the_protocol_is_still_answered(installed, tmp_path):
    place = {"start": {"line": 1, "column": 21}, "end": {"line": 1, "column": 30}, "seconds": None}
    request = {"protocol": 1, "path": str(tmp_path / "A.lean"), "text": "example : True := by wayfinder\n", **place}
    command = [sys.executable, "-m", "wayfinder", "editor"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as helper:
        for _ in range(2):  # A `cancel` that comes too late does nothing.
            helper.stdin.write(f"cancel\n{json.dumps(request)}\n".encode())
            helper.stdin.flush()
            assert json.loads(helper.stdout.readline())["proof"]


def test_a_request_of_another_version_is_refused(wayfinder):
    done = wayfinder("editor", input='{"protocol": 0}\nnot JSON\n')
    first, second = (json.loads(line)["failure"] for line in done.stdout.splitlines())
    assert "different versions" in first and "not one that" in second
