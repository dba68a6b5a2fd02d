"""What GitHub says of the job, and what the job may therefore do."""

import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.git import git

COMMANDS = ("prove", "repair")
MODES = ("report", "suggest", "commit")
# Under any other event, such as `pull_request_target`, `workflow_run` or `issue_comment`, a stranger can start a job
# that has secrets and a write token, and nothing in the event shows whose code the job has checked out.
EVENTS = ("pull_request", "push", "merge_group", "schedule", "workflow_dispatch", "release")


@dataclass(frozen=True)
class WorkflowJob:
    name: str  # of the event
    event: dict[str, Any]
    mode: str
    why_only_report: str | None = None

    @property
    def pull_request(self) -> dict[str, Any] | None:
        return self.event["pull_request"] if self.name == "pull_request" else None

    @property
    def branch(self) -> str:
        return self.pull_request["head"]["ref"] if self.pull_request else os.environ["GITHUB_REF_NAME"]


def given(name: str) -> str:
    """One of the Action's inputs."""
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def given_words(name: str) -> list[str]:
    try:
        return shlex.split(given(name))
    except ValueError as error:
        raise WayfinderError(f"`{name}` cannot be split into words: {error}.") from error


def scratch(name: str) -> Path:
    """A file that one step leaves for the next."""
    return Path(os.environ["RUNNER_TEMP"], f"wayfinder-{name}")


def read_job() -> WorkflowJob:
    """Refuses a job that could run a stranger's code while it holds a write token."""
    name, mode = os.environ["GITHUB_EVENT_NAME"], given("mode")
    if mode not in MODES:
        raise WayfinderError(f"`mode` must be one of {', '.join(MODES)}, not {mode!r}.")
    if given("command") not in ("", *COMMANDS):
        raise WayfinderError(f"`command` must be one of {', '.join(COMMANDS)}, not {given('command')!r}.")
    if name not in EVENTS:
        raise WayfinderError(
            f"Wayfinder does not run on `{name}`: elaborating a Lean file runs its code, and under this event a"
            " stranger's code could reach the job's token and secrets.",
            "Use `pull_request`, which gives a fork's job neither.",
        )
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if mode != "report" and (why := _cannot_publish(name, event, mode)):
        return WorkflowJob(name, event, "report", why)
    return WorkflowJob(name, event, mode)


def require_own_commit(job: WorkflowJob) -> None:
    """By default a pull request's job has a trial merge, whose lines and history are not the branch's."""
    wanted = job.pull_request and job.mode != "report" and job.pull_request["head"]["sha"]
    if wanted and git(Path.cwd(), "rev-parse", "HEAD") != wanted:
        raise WayfinderError(
            f"`mode: {job.mode}` needs the pull request's own commit, and the job has checked out another.",
            "Give actions/checkout `ref: ${{ github.event.pull_request.head.sha }}`.",
        )


def base_revision(job: WorkflowJob) -> str | None:
    """The revision whose holes are old news; None if all holes are wanted."""
    if (changed := given("changed")) != "auto":
        return None if changed == "all" else changed
    if given("command") == "repair":  # A change breaks proofs that it does not touch.
        return None
    if job.pull_request:
        base = job.pull_request["base"]["sha"]
    elif job.name == "merge_group":
        base = job.event["merge_group"]["base_sha"]
    elif job.name == "push":
        base = job.event["before"]
        if not base.strip("0") or job.event.get("forced"):  # A new branch, or one whose past is gone.
            base = f"refs/heads/{job.event['repository']['default_branch']}"
            if base == job.event["ref"]:
                return None
    else:
        return None
    folder = Path.cwd()
    with suppress(WayfinderError):  # If it stays missing, `--changed` says what to do.
        base = _fetched(folder, base)
        return git(folder, "merge-base", base, "HEAD")
    return base


def _fetched(folder: Path, revision: str) -> str:
    """actions/checkout brings one commit by default."""
    if re.fullmatch("[0-9a-f]+", revision):
        with suppress(WayfinderError):
            return git(folder, "rev-parse", "--verify", f"{revision}^{{commit}}")
    shallow = git(folder, "rev-parse", "--is-shallow-repository") == "true"
    git(folder, "fetch", "--no-tags", *["--depth=1"] * shallow, "origin", "--", revision)
    return git(folder, "rev-parse", "FETCH_HEAD")


def _cannot_publish(name: str, event: dict[str, Any], mode: str) -> str | None:
    if name == "pull_request":
        head, base = (event["pull_request"][side]["repo"] for side in ("head", "base"))
        return None if head and head["id"] == base["id"] else "this pull request comes from a fork"
    if mode == "suggest":
        return "there is no pull request"
    return None if name != "merge_group" and os.environ.get("GITHUB_REF_TYPE") == "branch" else "there is no branch"
