"""Runs the steps of `action.yml` as a runner would, on a real repository, with a stand-in for GitHub's API."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlparse

import pytest
import yaml

from wayfinder.integrations.action.suggest import lines_in, suggestions
from wayfinder.records import Result

REPOSITORY = Path(__file__).parents[2]
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text(encoding="utf-8"))
OLD = "theorem old (n : Nat) : n + 0 = n := sorry\n" + "\n" * 8
NEW = """\
theorem pair (n : Nat) : n ≤ n ∧ 0 + n = n := ⟨sorry, sorry⟩ -- ``` @someone
theorem pinned (n : Nat) : n ≤ n + 1 := sorry
theorem wrong : 1 = 2 := sorry
"""
# A later module that stops building when `pinned` is proved. It reads the source, so only a real build shows that.
ROOT = 'import P.Holes\n#guard ((include_str "P/Holes.lean").splitOn "n + 1 := sorry").length = 2\n'


@pytest.fixture
def project(git, write, tmp_path):
    """A project in a subfolder, whose branch `topic` adds holes to `main`'s."""
    origin = write(
        "origin/lean/lakefile.toml", 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\n'
    ).parents[1]
    write("origin/lean/P/Holes.lean", OLD)
    git(origin, "init", "--initial-branch=main")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Start")
    git(origin, "switch", "--create", "topic")
    write("origin/lean/P/Holes.lean", OLD + NEW)
    write("origin/lean/P.lean", ROOT)
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Add holes")
    git(origin, "switch", "main")
    git(tmp_path, "clone", "--depth=1", "--branch=topic", origin.as_uri(), "checkout")
    sides = {"base": "main", "head": "topic"}
    event = {side: {"sha": git(origin, "rev-parse", ref), "ref": ref, "repo": {"id": 1}} for side, ref in sides.items()}
    return SimpleNamespace(
        origin=origin, checkout=tmp_path / "checkout", event={"pull_request": {"number": 7, **event}}
    )


@pytest.fixture
def github(git, project):
    """Like GitHub, it refuses a review with a comment outside the diff."""
    patch = git(project.origin, "diff", "main", "topic", "--", "lean/P/Holes.lean")
    seen = SimpleNamespace(requests=[], comments=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            listing = {"files": [{"filename": "lean/P/Holes.lean", "patch": patch}], "comments": seen.comments}
            self.answer(200, listing[urlparse(self.path).path.removeprefix("/repos/owner/name/pulls/7/")])

        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            valid = self.path == "/repos/owner/name/pulls/7/reviews" and review["event"] == "COMMENT"
            if valid := valid and all(7 <= comment["line"] <= 12 for comment in review["comments"]):
                seen.comments += review["comments"]
            self.answer(200 if valid else 422, {})

        def answer(self, status, body):
            seen.requests.append(self.command)
            self.send_response(status if self.headers["Authorization"] == "Bearer secret" else 401)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        seen.url = f"http://127.0.0.1:{server.server_port}"
        yield seen
        server.shutdown()


@pytest.fixture
def run_action(installed, project, github, tmp_path):
    def run(event_name="pull_request", **inputs):
        inputs = {"lake-package-directory": "lean", "github-token": "secret", "timeout": "30", **inputs}
        values = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
        values |= {"steps.install.outputs.python": sys.executable, "runner.temp": str(tmp_path)}
        files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH")}
        files["GITHUB_EVENT_PATH"].write_text(json.dumps(project.event))
        runner = {
            **{name: str(path) for name, path in files.items()},
            **dict.fromkeys(("GITHUB_API_URL", "GITHUB_SERVER_URL"), github.url),
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_REPOSITORY": "owner/name",
            "RUNNER_TEMP": str(tmp_path),
            "WAYFINDER_CACHE": os.environ["WAYFINDER_CACHE"],  # as if actions/cache had restored it
            "no_proxy": "127.0.0.1",
        }

        def expand(text):
            return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: values[found[1]], text)

        result = SimpleNamespace(failed=False, log="", outputs={}, summary=files["GITHUB_STEP_SUMMARY"])
        for step in ACTION["runs"]["steps"]:
            conditions = re.findall(r"(\S+) (==|!=) '(.*?)'", step.get("if", ""))
            wanted = all((values.get(name) == value) == (sign == "==") for name, sign, value in conditions)
            if "run" in step and step.get("id") != "install" and wanted and not result.failed:
                files["GITHUB_OUTPUT"].write_text("")
                environment = {
                    **os.environ,
                    **{key: expand(text) for key, text in step.get("env", {}).items()},
                    **runner,
                }
                folder = project.checkout / expand(step.get("working-directory", "."))
                done = subprocess.run(
                    ["bash", "-e", "-c", step["run"]],
                    cwd=folder,
                    env=environment,
                    capture_output=True,
                    encoding="utf-8",
                )
                result.failed, result.log = done.returncode != 0, result.log + done.stdout + done.stderr
                result.outputs |= dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
                values |= {f"steps.prove.outputs.{name}": value for name, value in result.outputs.items()}
        assert "Traceback" not in result.log, result.log
        return result

    return run


def test_by_default_new_holes_are_reported_and_the_job_passes(run_action, project, github, git):
    result = run_action()
    assert not result.failed, result.log
    assert (result.outputs["proved"], result.outputs["open"]) == ("3", "1")
    assert "::notice file=lean/P/Holes.lean,line=11," in result.log
    assert "line=1," not in result.log
    assert "pinned" in result.summary.read_text(encoding="utf-8")
    assert not github.requests and not git(project.checkout, "diff")
    git(project.checkout, "apply", result.outputs["patch"])


def test_suggestions_are_posted_once_and_only_on_lines_of_the_diff(run_action, github, project, toolchain):
    for _ in range(2):
        result = run_action(mode="suggest", changed="all")
        assert not result.failed, result.log
    assert github.requests.count("POST") == 1
    lines = (OLD + NEW).split("\n")
    for comment in github.comments:
        lines[comment["line"] - 1] = re.fullmatch(r"(`+)suggestion\n(.*)\n\1", comment["body"], re.S)[2]
    assert [comment["body"][:4] for comment in github.comments] == ["````", "```s"]
    taken = "\n".join(lines)
    assert taken.count("sorry") == 2
    subprocess.run([toolchain.program("lean"), "--stdin"], input=taken.encode(), check=True)


def test_a_commit_leaves_out_the_proof_that_breaks_the_build(run_action, project, git):
    result = run_action(mode="commit")
    assert not result.failed, result.log
    assert result.outputs["committed"] == "2"
    pushed = git(project.origin, "show", "topic:lean/P/Holes.lean")
    assert [line.split()[1] for line in pushed.splitlines() if "sorry" in line] == ["old", "pinned", "wrong"]
    assert git(project.origin, "diff", "--name-only", "topic^", "topic") == "lean/P/Holes.lean"


BROKEN = """\
theorem sum (a b : Nat) : a + b + 0 = b + a := by
  rw [Nat.add_zero]
  exact Nat.add_commute a b
"""


def test_a_repair_is_committed_though_the_project_does_not_build(run_action, project, git, write):
    write("checkout/lean/P/Holes.lean", BROKEN)
    write("checkout/lean/P.lean", "import P.Holes\ntheorem wrong : 1 = 2 := rfl\n")
    git(project.checkout, "commit", "--all", "-m", "Break")
    project.event["pull_request"]["head"]["sha"] = git(project.checkout, "rev-parse", "HEAD")
    result = run_action(command="repair", mode="commit")
    assert not result.failed, result.log
    assert (result.outputs["committed"], result.outputs["open"]) == ("1", "1")
    assert git(project.origin, "show", "topic:lean/P/Holes.lean") == BROKEN.replace("add_commute", "add_comm").strip()
    assert git(project.origin, "log", "-1", "--format=%s", "topic") == "Mend 1 broken proof"


def test_a_suggestion_has_only_the_lines_of_a_proof_that_change(git, write, tmp_path):
    path = write("A.lean", BROKEN)
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "Start")
    proof = BROKEN[47:-1].replace("add_commute", "add_comm")
    (comment,) = suggestions([Result(str(path), 1, 47, 3, 27, "proved", proof=proof)])
    assert (comment["line"], comment["body"]) == (3, "```suggestion\n  exact Nat.add_comm a b\n```")
    (comment,) = suggestions([Result(str(path), 1, 47, 3, 27, "proved", proof="by\n  omega")])
    assert (comment["start_line"], comment["line"], comment["body"]) == (2, 3, "```suggestion\n  omega\n```")


def test_a_fork_s_pull_request_is_only_reported(run_action, project, github, git):
    project.event["pull_request"]["head"]["repo"] = {"id": 2}
    result = run_action(mode="commit", **{"fail-on-open": "true"})
    assert "comes from a fork" in result.log and "fail-on-open is set" in result.log and result.failed
    assert git(project.origin, "rev-parse", "topic") == project.event["pull_request"]["head"]["sha"]
    assert not github.requests


@pytest.mark.parametrize("event_name", ["pull_request_target", "workflow_run", "issue_comment"])
def test_no_code_runs_under_an_event_that_lends_a_stranger_the_token(run_action, project, event_name):
    result = run_action(event_name)
    assert result.failed and f"::error::Wayfinder does not run on `{event_name}`" in result.log
    assert not (project.checkout / "lean" / ".lake").exists()


def test_publishing_from_a_trial_merge_is_refused_with_the_remedy(run_action, project, git):
    git(project.checkout, "commit", "--allow-empty", "-m", "Merge")
    result = run_action(mode="commit")
    assert result.failed and "pull_request.head.sha" in result.log


def test_a_revision_that_the_clone_lacks_is_explained_and_the_job_passes(run_action):
    result = run_action(changed="v1.0")
    assert not result.failed and "shallow clone" in result.log and "::warning::" in result.log


def test_the_lines_of_a_diff():
    assert lines_in("@@ -1 +1 @@\n-a\n+b\n@@ -9,2 +9,3 @@ x\n a\n+@@ -1 +50 @@\n@@ -20,2 +21,0 @@") == {1, 9, 10, 11}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_action_its_documented_uses_and_the_workflows(git, write, tmp_path):
    shutil.copytree(REPOSITORY / ".github", tmp_path / ".github")
    shutil.copy(REPOSITORY / "action.yml", tmp_path)
    # actionlint reads only an action's interface, so its steps are also given as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    jobs = {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}}
    write(".github/workflows/steps.yml", yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}))
    page = (REPOSITORY / "docs" / "action.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(on:.*?)```", page, re.S)
    assert examples
    for index, example in enumerate(examples):
        write(f".github/workflows/example{index}.yml", re.sub(r"OWNER/wayfinder@\S+", "./", example))
    git(tmp_path, "init")
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
