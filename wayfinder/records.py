"""What a run found."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, get_args

SCHEMA = 1

Status = Literal["proved", "open", "conditional", "skipped"]


@dataclass(frozen=True)
class Stuck:
    """The best unfinished proof of a hole. Lean has read it in the hole's place, with no error."""

    proof: str  # the text that would replace the hole, with a `sorry` for each goal
    goals: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    """One hole. Lines count from 1, and columns from 0 in code points, in the file as it was read."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    status: Status
    declaration: str | None = None
    goal: str = ""  # empty if Lean never saw the hole
    proof: str | None = None  # the text that replaces the hole, with LF line ends
    seconds: float = 0.0  # of search, in this run
    reason: str | None = None  # why it is open or skipped
    rests_on: tuple[str, ...] = ()  # why it is conditional
    false: bool = False  # Lean checked a counterexample, which `reason` gives
    remark: str | None = None  # about the statement, such as that its hypotheses contradict each other
    stuck: Stuck | None = None  # how far the search of an open hole got
    claims: tuple[str, ...] = ()  # each passed the tests and would close a stuck goal, but was not proved
    tests: int | None = None  # that the goal of an open hole passed; 0 if it could not be tested
    siblings: int = 0  # the other holes of its declaration
    sketched: bool = False  # `stuck` is among the changes to the file
    error: str | None = None  # what Lean says of a broken proof; the hole is then that whole proof


@dataclass(frozen=True)
class Change:
    """A file, with and without the proofs that `--write` puts in it."""

    file: str
    path: Path
    before: bytes
    after: bytes
    written: bool


@dataclass(frozen=True)
class Problem:
    file: str
    message: str


@dataclass(frozen=True)
class Report:
    holes: tuple[Result, ...] = ()
    changes: tuple[Change, ...] = ()
    errors: tuple[Problem, ...] = ()  # files that could not be worked on, or written
    notes: tuple[Problem, ...] = ()  # what the user should know of files that could
    seconds: float = 0.0
    repair: bool = False  # its holes are broken proofs

    @property
    def counts(self) -> dict[str, int]:
        return {status: sum(hole.status == status for hole in self.holes) for status in get_args(Status)}

    @property
    def exit_status(self) -> int:
        if self.errors:
            return 2
        return int(any(hole.status in ("open", "conditional") for hole in self.holes))

    def to_json(self) -> dict[str, Any]:
        """What `wayfinder prove --json` prints."""
        return {
            "schema": SCHEMA,
            "holes": [json.loads(json.dumps(asdict(hole))) for hole in self.holes],
            "summary": {**self.counts, "seconds": round(self.seconds, 3)},
            "written": [change.file for change in self.changes if change.written],
            "errors": [dict(vars(problem)) for problem in self.errors],
            "notes": [dict(vars(problem)) for problem in self.notes],
        }
