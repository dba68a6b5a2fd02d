"""The command, from the outside."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time

import psutil
import pytest
from click.testing import CliRunner

from wayfinder.cli.main import main

TEXT = """\
theorem Nat.foo (n : Nat) : n + 0 = n := by sorry
theorem wrong : 1 = 2 := by sorry
def data : Nat := sorry
"""


@pytest.fixture
def prove(toolchain, tmp_path, monkeypatch):
    """The command in this process, which spares the start of Python."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **options: CliRunner().invoke(
        main, ["prove", "--jobs=1", *arguments], catch_exceptions=False, **options
    )


def test_the_report_in_every_form(wayfinder, write, git, tmp_path):
    path = write("A.lean", TEXT)
    git(tmp_path, commit=True)
    files = ["--sarif", "out/a.sarif", "--patch", "a.patch", "--summary", "a.md"]
    done = wayfinder("prove", "--json", "--annotations", *files, cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    report = json.loads(done.stdout)
    assert (done.returncode, report["schema"], path.read_text(encoding="utf-8")) == (1, 1, TEXT)
    expected = {"file": "A.lean", "line": 1, "column": 44, "declaration": "Nat.foo", "goal": "n : Nat\n⊢ n + 0 = n"}
    assert report["holes"][0].items() >= {**expected, "status": "proved", "reason": None}.items()
    assert [hole["rests_on"] for hole in report["holes"]] == [[], [], []] and "false" in report["holes"][1]["reason"]
    assert report["summary"].items() >= {"proved": 1, "open": 1, "conditional": 0, "skipped": 1}.items()
    assert [line.split()[0] for line in done.stderr.splitlines() if line.startswith("::")] == ["::warning", "::notice"]
    assert len(json.loads((tmp_path / "out/a.sarif").read_bytes())["runs"][0]["results"]) == 2
    assert "Nat.foo" in (tmp_path / "a.md").read_text(encoding="utf-8")
    git(tmp_path, "apply", "a.patch")
    assert path.read_text(encoding="utf-8") == TEXT.replace("sorry", report["holes"][0]["proof"], 1)


def test_a_diff_is_shown_until_write_is_given(prove, write):
    path = write("A.lean", TEXT)
    shown = prove("--exit-zero")
    assert shown.exit_code == 0 and path.read_bytes().decode() == TEXT
    assert "A.lean:2:28: warning: " in shown.stdout and f"\n-{TEXT.splitlines()[0]}\n+theorem" in shown.stdout
    assert prove("A.lean:1", "--write").exit_code == 0 and path.read_bytes().count(b"sorry") == 2
    missed = prove("A.lean:9")
    assert missed.exit_code == 2 and "nearest is at 3:" in missed.stderr


def test_a_goal(prove):
    done = prove("--goal", "∀ m : Std.HashMap Nat Nat, m = m", "--import", "Std.Data.HashMap")
    assert done.exit_code == 0
    proof = textwrap.indent(done.stdout, "  ")
    text = f"import Std.Data.HashMap\nexample : ∀ m : Std.HashMap Nat Nat, m = m := by\n{proof}"
    assert subprocess.run(["lean", "--stdin"], input=text.encode(), capture_output=True).stdout == b""


def test_a_file_that_cannot_be_worked_on_does_not_stop_the_others(prove, write):
    write("A.lean", "import Not.Built\n" + TEXT)
    good = write("B.lean", "example : 1 = 1 := sorry\n")
    write("Prose.lean", "Dear reader, sorry for the wait.\n")
    locked = write("C.lean", "example : 2 = 2 := sorry\n")
    locked.chmod(0o444)
    done = prove(".", "Gone.lean", "--write", "--json", "--exit-zero")
    assert done.exit_code == 2 and b"sorry" not in good.read_bytes() and b"sorry" in locked.read_bytes()
    errors = {error["file"]: error["message"] for error in json.loads(done.stdout)["errors"]}
    assert "Lean 4" in errors["Prose.lean"]
    assert (
        "no such file" in errors["Gone.lean"] and "lake build" in errors["A.lean"] and "read-only" in errors["C.lean"]
    )


def test_a_hole_behind_an_error_is_not_passed_as_finished(prove, write):
    write("A.lean", "theorem a : (1 + := by\n  sorry\ntheorem b : 1 = 1 := by first | rfl | sorry\n")
    done = prove("--json")
    (hole,) = [hole for hole in json.loads(done.stdout)["holes"] if hole["status"] != "skipped"]
    assert done.exit_code == 1 and hole["line"] == 2 and "line 1: unexpected" in hole["reason"]


def test_without_lean_only_files_with_holes_to_fill_are_errors(prove, write, tmp_path):
    nowhere = dict.fromkeys(("PATH", "ELAN_HOME", "WAYFINDER_DATA"), str(tmp_path))
    write("Done.lean", "-- no sorry here\n")
    write("Exercises.lean", "-- wayfinder: skip-file\n" + TEXT)
    done = prove("--json", env=nowhere)
    assert done.exit_code == 0 and json.loads(done.stdout)["summary"]["skipped"] == 3
    write("A.lean", TEXT)
    done = prove(env=nowhere)
    assert done.exit_code == 2 and "A.lean: Lean is not installed" in done.stderr and "elan" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["--goal", "True", "A.lean"],
        ["--import", "Std"],
        ["--interactive"],
        ["--timeout", "0"],
        ["--jobs", "-1"],
        ["--sarif", "A.lean"],
        ["--model", "."],
    ],
)
def test_wrong_usage(prove, write, arguments):
    path = write("A.lean", TEXT)
    done = prove(*arguments)
    assert done.exit_code == 2 and "rror" in done.stderr and path.read_bytes().decode() == TEXT


def test_changed_declarations_only(prove, write, git, tmp_path):
    write("A.lean", TEXT)
    git(tmp_path, commit=True)
    write("A.lean", ("theorem new : 3 = 3 := by sorry\n" + TEXT).replace("\n", "\r\n"))
    holes = json.loads(prove("--changed", "HEAD", "--json").stdout)["holes"]
    assert [(hole["declaration"], hole["status"]) for hole in holes] == [("new", "proved")]


def test_review_asks_again_when_a_declined_proof_was_needed(prove, write):
    text = "opaque p : Prop\ntheorem t (h : p) : p := by\n  have easy : p := by sorry\n  clear h\n  sorry\n"
    path = write("A.lean", text)
    done = prove("--write", "--interactive", "--timeout=2", input="n\ny\nn\n")
    assert done.stderr.count("Write it?") == 3 and "rests on the hole at 3:22" in done.stderr
    assert path.read_bytes().decode() == text
    assert prove("--write", "--interactive", input="y\n").exit_code == 130 and path.read_bytes().decode() == text
    assert prove("--write", "--interactive", input="y\ny\n").exit_code == 0 and b"sorry" not in path.read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_leaves_no_process_and_no_change(toolchain, write, tmp_path):
    text = '#eval do IO.FS.writeFile "{0}.started" ""; IO.sleep 120000\nexample : 1 = 1 := sorry\n'
    paths = [write(f"{name}.lean", text.format(name)) for name in "AB"]
    command = [sys.executable, "-m", "wayfinder", "prove", "--write", "--jobs=2", tmp_path]
    with psutil.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as run:
        while run.poll() is None and len(list(tmp_path.glob("*.started"))) < 2:
            time.sleep(0.05)
        children = run.children(recursive=True)
        run.send_signal(signal.SIGINT)
        said = run.communicate()[1]
    assert run.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    assert len(children) >= 3
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 3)[1])
    assert all(b"sorry" in path.read_bytes() for path in paths)
