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


class Editor:
    def __init__(self, toolchain, path):
        command = [toolchain.program("lake"), "serve"]
        self.server = Process(command, path.parent, toolchain.environment(), 16_000, read_message)
        self.document, self.version, self.diagnostics = {"uri": path.as_uri()}, 0, []
        self.request("initialize", {"processId": None, "rootUri": path.parent.as_uri(), "capabilities": {}})
        self.server.send(frame({"method": "initialized", "params": {}}))

    def show(self, text):
        self.version += 1
        document = {**self.document, "version": self.version}
        if self.version == 1:
            method, params = "didOpen", {"textDocument": {**document, "languageId": "lean4", "text": text}}
        else:
            method, params = "didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
        self.server.send(frame({"method": f"textDocument/{method}", "params": params}))
        self.request("textDocument/waitForDiagnostics", document)
        return {each["range"]["start"]["line"] + 1: each for each in self.diagnostics}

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


@pytest.mark.skipif(os.name == "nt", reason="the launcher is a shell script")
def test_the_tactic_offers_a_proof_that_replaces_it(project, toolchain, write, monkeypatch):
    launcher = write("launcher", f'#!/bin/sh\nexec "{sys.executable}" -m wayfinder "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("WAYFINDER", str(launcher))
    editor = Editor(toolchain, project)
    try:
        said = editor.show(UNSAVED)
        assert said[3]["message"].startswith("Try this:"), said
        assert said[5]["severity"] == 1 and "No proof" in said[5]["message"]
        (helper,) = helpers()

        asked = {"textDocument": editor.document, "range": said[3]["range"], "context": {"diagnostics": []}}
        (action,) = (each for each in editor.request("textDocument/codeAction", asked) if "Try this" in each["title"])
        (edit,) = action["edit"]["documentChanges"][0]["edits"]
        assert edit["range"] == {"start": {"line": 2, "character": 52}, "end": {"line": 2, "character": 64}}
        taken = UNSAVED.replace("wayfinder 60", edit["newText"], 1).partition("theorem second")[0]

        resting = "opaque k : Nat\ntheorem later : k = 3 := sorry\nexample : 3 = k := by wayfinder 5\n"
        editor.show(taken + resting)
        assert any("it rests on later" in each["message"] for each in editor.diagnostics), editor.diagnostics
        assert helpers() == [helper]
    finally:
        editor.server.kill()
    alone = taken.removeprefix("import Wayfinder\n").encode()
    assert subprocess.run([toolchain.program("lean"), "--stdin"], input=alone, capture_output=True).stdout == b""

    monkeypatch.setenv("WAYFINDER", "no-such-program")
    project.write_text("module\nimport Wayfinder\nexample : True := by wayfinder\n")
    done = subprocess.run([toolchain.program("lake"), "build", "P"], cwd=project.parent, capture_output=True, text=True)
    assert "`no-such-program editor` did not answer" in done.stdout


def test_a_request_of_another_version_is_refused(wayfinder):
    done = wayfinder("editor", input='{"protocol": 0}\nnot JSON\n')
    first, second = (json.loads(line)["failure"] for line in done.stdout.splitlines())
    assert "different versions" in first and "not one that" in second
