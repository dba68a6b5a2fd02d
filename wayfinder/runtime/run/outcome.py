"""Turns the work on a file into what the report says of it."""

from dataclasses import replace

from wayfinder.records import Problem, Result, Status, Stuck
from wayfinder.runtime.lean.backend import Hole, Message
from wayfinder.runtime.repair.survey import Broken
from wayfinder.runtime.run.mending import RepairWork
from wayfinder.runtime.run.results import HoleStatus
from wayfinder.runtime.run.work import SKIP_COMMENT, FileWork
from wayfinder.runtime.syntax.spans import Position

OUT_OF_BUDGET = "the run's time ran out {}; --budget raises it"
CANCELLED = "the search was cancelled"
DOUBT = "a test suggests that the goal is false, though Lean could not confirm it"
OBSTACLE = "an error keeps Lean from it: {}"
REPAIR = "`wayfinder repair` mends proofs that Lean rejects."
WORD_LENGTH = len("sorry")  # and of "admit"


def results(work: FileWork) -> list[Result]:
    if isinstance(work, RepairWork) and not (work.loaded or work.error):  # To leave it out would pass it as whole.
        reason = CANCELLED if work.cancelled else OUT_OF_BUDGET.format("before this file was loaded")
        return [Result(work.target.name, 1, 0, 1, 0, "open", reason=reason)]
    if isinstance(work, RepairWork):
        return [result(work, hole) for hole in work.holes if not work.works_as_it_is(hole)]
    found = [result(work, hole) for hole in work.holes] + _unseen(work)
    return sorted(found, key=lambda each: (each.line, each.column))


def result(work: FileWork, hole: Hole) -> Result:
    known = work.statuses.get(hole, HoleStatus())
    seconds = round(work.spent.get(hole, 0.0), 3)
    base = Result(work.target.name, *hole.start, *hole.end, "open", hole.declaration, hole.goal, seconds=seconds)
    base = replace(base, siblings=work.hole_counts[hole.command] - 1)
    if isinstance(hole, Broken):
        base = replace(base, error=_briefly((*hole.errors, *hole.deprecations)[0]))
    if skipped := work.skipped(hole):
        return replace(base, status="skipped", reason=skipped)
    if proof := work.verdict.edits.get(hole):
        rests_on = tuple(map(str, work.verdict.rests_on[hole]))
        status: Status = "conditional" if rests_on else "proved"
        return replace(base, status=status, proof=proof, rests_on=rests_on, remark=known.remark)
    sketch, goals, claims, tests, doubtful = known.advice
    base = replace(
        base,
        stuck=Stuck(sketch, (*goals,)) if sketch else None,
        claims=(*claims,),
        tests=tests,
        sketched=hole in work.verdict.sketches,
    )
    return replace(
        base,
        reason=_why_open(work, hole, known),
        false=known.false,
        remark=known.remark or (DOUBT if doubtful else None),
    )


def errors(work: FileWork) -> list[Problem]:
    target = work.target
    if work.error:
        return [Problem(target.name, work.error.removeprefix(f"{target.source.path.resolve()}: "))]
    if isinstance(work, RepairWork):
        return []
    starts = {place for each in results(work) for place in ((each.line, each.column), (each.line, None))}
    if target.earlier is None and (missed := sorted(line for line, _ in target.places - starts)):
        holes = [hole.start for hole in work.loaded.elaboration.holes] if work.loaded else target.scan.words
        nearest = min(holes, key=lambda start: abs(start.line - missed[0]), default=None)
        remedy = "The nearest is at {}:{}.".format(*nearest) if nearest else "The file has none."
        return [Problem(target.name, f"There is no hole at that place on line {missed[0]}.\n{remedy}")]
    return []


def notes(work: FileWork) -> list[Problem]:
    found = list(work.notes)
    if work.hampered:
        found.append("Some imports are not indexed yet. Each run indexes more; `wayfinder index` does them all.")
    if work.target.source.marked and work.holes:
        found.append("It starts with a byte-order mark, which `lean` refuses. Save it as UTF-8 without one.")
    if work.loaded and (known := work.loaded.elaboration.errors) and work.holes and not isinstance(work, RepairWork):
        found.append(f"It already has {len(known)} error{'s' * (len(known) > 1)}; on {_briefly(known[0])}\n{REPAIR}")
    return [Problem(work.target.name, note) for note in found]


def _why_open(work: FileWork, hole: Hole, known: HoleStatus) -> str:
    if isinstance(hole, Broken) and hole.is_duplicate:
        return "its name is taken: if an import now has it, delete it here, and else rename it"
    if isinstance(hole, Broken) and hole.unfit:
        place = "its statement" if hole.unfit == "statement" else "a definition or a command"
        names = " or ".join(f"`{name}`" for name in hole.suggestions)
        hint = f"; `{hole.text}` may now be called {names}" if names else ""
        return f"the error is in {place}, which repair never changes{hint}"
    if error := work.obstacle(hole):
        return OBSTACLE.format(_briefly(error))
    if hole in work.failed:
        return work.failed[hole]
    if known.proof or known.wants(work.target.settings.timeout):
        if work.error:
            return work.error.partition("\n")[0]
        if work.cancelled:
            return CANCELLED
        if known.reason and not known.allowed:  # Its proof was refused, and there was no time for another.
            return known.reason
        if known.proof:
            return OUT_OF_BUDGET.format("before its proof was verified")
        return OUT_OF_BUDGET.format(f"after {known.allowed:.2g} s here" if known.allowed else "before its turn")
    return known.reason or "no proof was found"


def _unseen(work: FileWork) -> list[Result]:
    """The words `sorry` and `admit` that Lean never came to. Leaving them out would pass the file as finished."""
    if work.error and not work.loaded:
        return []
    target = work.target
    seen = {hole.start for hole in work.loaded.elaboration.holes} if work.loaded else set()
    found = []
    for start in (word for word in target.scan.words if word not in seen):
        around = target.scan.declaration_around(start)
        if (reason := _why_unseen(work, *around)) and work.is_asked_for(start, around):
            end = Position(start.line, start.column + WORD_LENGTH)
            skipped = target.excluded or (SKIP_COMMENT if target.scan.skips(start, around[0]) else None)
            found.append(Result(target.name, *start, *end, "skipped" if skipped else "open", reason=skipped or reason))
    return found


def _why_unseen(work: FileWork, first: Position, last: Position) -> str | None:
    """None if the declaration between these has no error: then Lean knows best, and the word is no hole."""
    if not work.loaded:
        return CANCELLED if work.cancelled else OUT_OF_BUDGET.format("before this file was loaded")
    for error in work.loaded.elaboration.errors:
        if first <= error.start <= last:
            return OBSTACLE.format(_briefly(error))
    return None


def _briefly(error: Message) -> str:
    return "line {}: {}".format(error.start.line, error.text.partition("\n")[0])
