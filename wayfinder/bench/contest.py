"""Runs contestants on a suite's holes. Those that need the same Lean share one load of each file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from wayfinder.bench import results, source
from wayfinder.bench.attempts import prover_attempts, rival_attempts
from wayfinder.bench.contestants import Contestant
from wayfinder.bench.results import Attempt, Blank, Place
from wayfinder.bench.suite import Suite
from wayfinder.cache import digest
from wayfinder.errors import WayfinderError
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.pool import run_jobs
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.session import Task
from wayfinder.runtime.run.targets import text_target
from wayfinder.runtime.syntax.scan import Scan
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import Settings


@dataclass(frozen=True)
class Selection:
    """Which holes to try. The patterns are the shell's, and none means all."""

    files: tuple[str, ...] = ()
    declarations: tuple[str, ...] = ()
    places: frozenset[Place] | None = None

    def has_file(self, file: str) -> bool:
        return _matches(file, self.files)

    def has(self, hole: Blank) -> bool:
        if self.places is not None and hole.place not in self.places:
            return False
        return self.has_file(hole.file) and _matches(hole.declaration or "", self.declarations)


@dataclass(frozen=True)
class FileJob:
    """One job: one file, and the contestants that have its backend and their imports in common."""

    suite: Suite
    name: str
    contestants: tuple[Contestant, ...]
    selection: Selection
    done: frozenset[tuple[Place, str]]

    def wants(self, hole: Blank, contestant: Contestant) -> bool:
        return self.selection.has(hole) and (hole.place, contestant.name) not in self.done


def plan(suite: Suite, contestants: Sequence[Contestant], selection: Selection, redo: bool = False) -> list[FileJob]:
    """What is left to do. With `redo`, what these contestants did on the selected holes is forgotten first."""
    texts = {name: Source.read(suite.folder / name).text for name in suite.files()}
    if not (texts := {name: text for name, text in texts.items() if Scan(text).may_have_holes}):
        raise WayfinderError(f"{suite.folder} has no holes.", "`wayfinder bench blank` makes a suite from a library.")
    results.begin(suite.folder, {name: digest(text) for name, text in texts.items()})
    known = results.read(suite.folder)
    if redo:
        names, chosen = {each.name for each in contestants}, {hole.place for hole in known.holes if selection.has(hole)}
        results.forget(suite.folder, [a for a in known.attempts if a.contestant in names and a.place in chosen])
        known = results.read(suite.folder)

    groups, holes, done = defaultdict(list), defaultdict(list), defaultdict(set)
    for contestant in contestants:
        groups[contestant.settings.backend, contestant.imports].append(contestant)
    for hole in known.holes:
        holes[hole.file].append(hole)
    for attempt in known.attempts:
        done[attempt.file].add((attempt.place, attempt.contestant))
    jobs = [
        FileJob(suite, name, tuple(group), selection, frozenset(done[name]))
        for name in filter(selection.has_file, texts)
        for group in groups.values()
    ]
    return [
        job
        for job in jobs
        if job.name not in holes or any(job.wants(hole, each) for hole in holes[job.name] for each in job.contestants)
    ]


def compete(jobs: Sequence[FileJob], settings: Settings) -> Iterator[tuple[FileJob, WayfinderError | None]]:
    """Records each job as it ends, and yields it with the error that stopped it, if one did."""
    for job, outcome in run_jobs(run_file, jobs, settings.jobs, settings.cluster):
        if not isinstance(outcome, WayfinderError):
            results.record(job.suite.folder, *outcome)
        yield job, outcome if isinstance(outcome, WayfinderError) else None


def run_file(job: FileJob) -> tuple[list[Blank], list[Attempt]]:
    settings, imports = job.contestants[0].settings, job.contestants[0].imports
    file = job.suite.lean_file(job.name, settings)
    plain = Source.read(file.path).text
    text = source.with_imports(plain, imports)
    authors = source.authors_proofs(plain, job.suite.original(job.name, file) or "")
    target = replace(text_target(job.name, Source(file.path, text.encode()), settings), file=file)
    with closing(Runner(Settings(jobs=1))) as runner:
        session, task = runner.sessions[0], Task(file, text, settings, "bench")
        blanks = {}
        for hole in session.run(task, Document.load).elaboration.holes:
            if not hole.unfit:
                line = hole.start.line - len(imports)
                blanks[hole] = Blank(job.name, line, hole.start.column, hole.declaration, hole.goal, authors.get(line))
        attempts = []
        for contestant in job.contestants:
            if wanted := {hole: blank for hole, blank in blanks.items() if job.wants(blank, contestant)}:
                if contestant.tactic:
                    attempts += session.run(task, rival_attempts, contestant, wanted)
                else:
                    attempts += prover_attempts(session, target, contestant, wanted)
    return list(blanks.values()), attempts


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)
