"""What each tool does."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from wayfinder.errors import WayfinderError
from wayfinder.integrations.calls import Call
from wayfinder.integrations.mcp import jobs, wording
from wayfinder.integrations.mcp.arguments import Arguments, FindPremises, Prove, Refute, Repair, Search
from wayfinder.integrations.mcp.workspace import Workspace
from wayfinder.records import SCHEMA, Report, Result
from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.run import outcome
from wayfinder.runtime.run.results import HoleStatus
from wayfinder.runtime.run.scheduler import Progress
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.run.targets import Target
from wayfinder.runtime.run.work import FileWork


class Answer(NamedTuple):
    text: str
    data: dict[str, Any] | None = None
    failed: bool = False


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    call: Call[Answer]
    progress: Progress


class Tool(NamedTuple):
    arguments: type[Arguments]
    run: Callable[[Context, Any], Answer]


def prove(context: Context, asked: Prove) -> Answer:
    return _search(context, asked, sketch=asked.sketch, repair=False)


def repair(context: Context, asked: Repair) -> Answer:
    return _search(context, asked, sketch=False, repair=True)


def refute(context: Context, asked: Refute) -> Answer:
    started = time.monotonic()
    if not (opened := _open(context, asked, {"timeout": asked.timeout})):
        return _reported(Report(), None, wording.testing_verdict)
    work, session, holes = opened
    assert work.task
    for done, hole in enumerate(holes):
        context.progress(done, len(holes))
        if work.statuses.get(hole, HoleStatus()).false:  # An earlier search has refuted it.
            continue
        found = session.run(work.task, jobs.refute, hole, asked.timeout, context.call.cancelled)
        work.statuses[hole] = HoleStatus(reason=found.reason, false=found.false, exhausted=True, advice=found.advice)
        work.spent[hole] = found.seconds
    report = Report(
        holes=tuple(outcome.results(work)),
        errors=tuple(outcome.errors(work)),
        notes=tuple(outcome.notes(work)),
        seconds=time.monotonic() - started,
    )
    return _reported(report, work.target, wording.testing_verdict)


def find_premises(context: Context, asked: FindPremises) -> Answer:
    if not (opened := _open(context, asked, {})) or not opened[2]:
        raise WayfinderError(f"{asked.file}: {_why_no_goal(opened[0]) if opened else wording.NO_HOLES}")
    work, session, (hole, *_) = opened
    assert work.task
    premises = session.run(work.task, jobs.premises, hole, asked.limit)
    place = {"file": asked.file, **hole.start._asdict(), "declaration": hole.declaration, "goal": hole.goal}
    return Answer(wording.premises_text(place, premises), {"schema": SCHEMA, **place, "premises": premises})


TOOLS = {
    "prove": Tool(Prove, prove),
    "repair": Tool(Repair, repair),
    "refute": Tool(Refute, refute),
    "find_premises": Tool(FindPremises, find_premises),
}


def _search(context: Context, asked: Search, sketch: bool, repair: bool) -> Answer:
    options: dict[str, Any] = {"timeout": asked.timeout, "hints": asked.hints or None, "sketch": sketch}
    options["lift_lemmas"] = None if asked.write else False  # The answer shows only what replaces each hole.
    target = context.workspace.target(asked.file, asked.text, asked.line, options, asked.write, repair)
    if not target:
        return _reported(Report(repair=repair), None, wording.search_verdict)
    runner = context.workspace.runner(target)

    def progress(done: int, total: int) -> None:
        if context.call.cancelled.is_set():  # A short run could otherwise reach its write between two stops.
            runner.cancel()
        context.progress(done, total)

    context.call.stop = runner.cancel
    report = runner.run([target], write=asked.write, repair=repair, progress=progress)
    return _reported(report, target, wording.search_verdict)


def _open(context: Context, asked: Arguments, options: dict[str, Any]) -> tuple[FileWork, Session, list[Hole]] | None:
    """The file's work, the session that has it open, and those of the holes asked for that have a goal to prove."""
    if not (target := context.workspace.target(asked.file, asked.text, asked.line, options, False, False)):
        return None
    if target.excluded:
        raise WayfinderError(f"{asked.file} is skipped: {target.excluded}.")
    work, session = FileWork(target), context.workspace.runner(target).sessions[0]
    context.call.stop = session.cancel
    work.open(session)
    return work, session, [hole for hole in work.holes if not (hole.unfit or work.skipped(hole))]


def _why_no_goal(work: FileWork) -> str:
    if errors := outcome.errors(work):
        return errors[0].message
    holes = outcome.results(work)
    return f"The hole on line {holes[0].line} has no goal to prove: {holes[0].reason}" if holes else wording.NO_HOLES


def _reported(report: Report, target: Target | None, verdict: Callable[[Result], str]) -> Answer:
    text = wording.report_text(report, target.source.text if target else "", verdict)
    return Answer(text, report.to_json(), failed=bool(report.errors))
