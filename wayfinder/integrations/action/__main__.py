"""`prove` runs the project's code and is given no token. `publish` is given the token and runs none."""

import json
import os
import subprocess
import sys
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.integrations.action import commit
from wayfinder.integrations.action.job import (
    WorkflowJob,
    base_revision,
    given,
    given_words,
    read_job,
    require_own_commit,
    scratch,
)
from wayfinder.integrations.action.suggest import suggest
from wayfinder.records import Result
from wayfinder.runtime.reports.github import escaped


def prove(job: WorkflowJob) -> None:
    require_own_commit(job)
    if job.why_only_report:
        print(f"The proofs are only reported, since {job.why_only_report}.")
    files = {name: scratch(f"proofs.{name}") for name in ("json", "sarif", "patch")}
    options = {
        "budget": given("budget"),
        "timeout": given("timeout"),
        "changed": base_revision(job),
        "sarif": files["sarif"],
        "patch": files["patch"],
        "summary": os.environ["GITHUB_STEP_SUMMARY"],
    }
    repair = given("command") == "repair"
    arguments = [
        *["--no-allow-conditional"] * repair,  # Its patch is what is committed.
        "--json",
        "--annotations",
        "--no-write",
        *(f"--{key}={value}" for key, value in options.items() if value),
    ]
    command = [
        sys.executable,
        "-P",
        "-m",
        "wayfinder",
        "repair" if repair else "prove",
        *arguments,
        "--",
        *given_words("paths"),
    ]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if not done.stdout:
        _announce("warning", "Wayfinder could not run: the log has the reason.")
        return
    files["json"].write_bytes(done.stdout)
    report = json.loads(done.stdout)
    if errors := report["errors"]:
        first = f"{errors[0]['file']}: {errors[0]['message']}"
        _announce("warning", f"{len(errors)} of the files could not be worked on. {first}")

    proved, kept = _proved(), []
    if job.mode == "commit":
        kept = commit.write_mended(proved, files["patch"]) if repair else commit.write_what_builds(proved)
        if kept:
            commit.commit(kept)
        if len(kept) < len(proved):
            why = "they break the build, or an earlier step changed their file"
            _announce("warning", f"{len(proved) - len(kept)} of the proofs are not committed: {why}.")
    counts = {name: report["summary"][name] for name in ("proved", "open", "conditional")}
    flags = {"complete": done.returncode == 0, "publish": bool(proved if job.mode == "suggest" else kept)}
    outputs = {**counts, **files, "committed": len(kept), **{name: json.dumps(flag) for name, flag in flags.items()}}
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name}={value}\n" for name, value in outputs.items())


def publish(job: WorkflowJob) -> None:
    if job.mode == "commit":
        commit.push(job, given("github-token"))
    elif job.mode == "suggest" and job.pull_request:
        print(f"New suggestions: {suggest(job.pull_request, _proved(), given('github-token'))}.")


def _announce(severity: str, message: str) -> None:
    print(f"::{severity}::{escaped(message)}")


def _proved() -> list[Result]:
    holes = json.loads(scratch("proofs.json").read_bytes())["holes"]
    return [Result(**hole) for hole in holes if hole["status"] == "proved"]


if __name__ == "__main__":
    try:
        {"prove": prove, "publish": publish}[sys.argv[1]](read_job())
    except WayfinderError as error:
        _announce("error", str(error))
        sys.exit(1)
