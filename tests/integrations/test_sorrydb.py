import json
import subprocess

import pytest

TEXT = """\
theorem easy (𝓝 : Nat) : 𝓝 + 0 = 𝓝 := sorry
opaque f : Nat
theorem wrong : 1 = 2 := by sorry
theorem changed : True := trivial
"""


def record(commit, line, column, path="A.lean", remote="https://example.invalid/owner/proofs.git"):
    return {
        "repo": {"remote": remote, "branch": "main", "commit": commit, "lean_version": "v4.33.0"},
        "location": {
            "path": path,
            "start_line": line,
            "start_column": column,
            "end_line": line,
            "end_column": column + 5,
        },
        "debug_info": {"goal": "⊢ ?", "url": ""},
        "metadata": {
            "blame_email_hash": "0",
            "blame_date": "2026-01-01T00:00:00",
            "inclusion_date": "2026-01-01T00:00:00",
        },
        "id": f"{path}:{line}:{column}",
    }


def test_each_record_gets_a_proof_or_a_reason(wayfinder, toolchain, git, write, tmp_path):
    source = write("data/proofs/v4.33.0/A.lean", TEXT)
    edited = write("data/proofs/v4.33.0/B.lean", TEXT)
    write("data/proofs/Outside.lean", TEXT)
    git(source.parent, "init")
    git(source.parent, "add", ".")
    git(source.parent, "commit", "-m", "Start")
    edited.write_text(f"{TEXT}\n", encoding="utf-8")
    commit = git(source.parent, "rev-parse", "HEAD")
    unanswered = {
        "wrong is open": record(commit, 3, 28),
        "A.lean:4:0: ": record(commit, 4, 0),
        "is not at the commit": record("0" * 40, 1, 38),
        "There is no checkout": record(commit, 1, 38, remote="https://example.invalid/owner/other"),
        "has changed since": record(commit, 1, 38, path="B.lean"),
        "has no file ../Outside.lean": record(commit, 1, 38, path="../Outside.lean"),
        "record 8: The record has no proper repo.remote": {},
    }
    records = [record(commit, 1, 38), *unanswered.values()]
    listed = write("list.json", json.dumps({"sorries": records}))

    done = wayfinder("sorrydb", listed, "--checkouts", tmp_path / "data", "--timeout", 60)
    results = json.loads(done.stdout)
    assert done.returncode == 0
    assert [result["sorry"] for result in results] == records
    assert [result["proof"] for result in results[1:]] == [None] * len(unanswered)
    assert [reason for reason in unanswered if reason not in done.stderr] == []
    assert source.read_text(encoding="utf-8") == TEXT
    filled = TEXT.replace("sorry", results[0]["proof"], 1).encode()
    checked = subprocess.run([toolchain.program("lean"), "--stdin"], input=filled, capture_output=True, check=True)
    assert checked.stdout.count(b"sorry") == 1


@pytest.mark.parametrize(
    ("text", "cause"), [("", "is not JSON"), ("[]", 'no "sorries"'), ('{"sorries": 1}', "not a list")]
)
def test_a_list_in_another_form_is_refused(wayfinder, write, text, cause):
    done = wayfinder("sorrydb", write("list.json", text))
    assert done.returncode == 2 and cause in done.stderr


def test_each_hole_of_a_file_is_judged_with_the_others_open(wayfinder, git, write, tmp_path):
    lines = [
        "theorem first : secret = 1 := by sorry",
        "theorem second : 0 < size := by sorry",
        "theorem third (n : Nat) : n ≤ n + 1 := by sorry",
    ]
    head = "@[irreducible] def secret := 1\nopaque size : Nat\ntheorem lie : size = secret := sorry\n"
    write("A.lean", head + "\n".join(lines))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(tmp_path, *arguments)
    commit = git(tmp_path, "rev-parse", "HEAD")
    records = [record(commit, number, line.index("sorry")) for number, line in enumerate(lines, 4)]
    done = wayfinder("sorrydb", write("list.json", json.dumps({"sorries": records})), "--checkouts", tmp_path)
    assert [result["proof"] is not None for result in json.loads(done.stdout)] == [True, False, True]
    assert "lie" in done.stderr
