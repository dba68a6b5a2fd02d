"""What has been tried on a suite. It is kept in the suite's folder, so that a run resumes and runs add up."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from wayfinder.errors import WayfinderError

NAME = "bench.sqlite"
FORMAT = 1
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (file TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS holes (
    file TEXT REFERENCES files ON DELETE CASCADE, line INTEGER, column INTEGER,
    declaration TEXT, goal TEXT, author TEXT,
    PRIMARY KEY (file, line, column));
CREATE TABLE IF NOT EXISTS attempts (
    file TEXT REFERENCES files ON DELETE CASCADE, line INTEGER, column INTEGER, contestant TEXT, is_rival INTEGER,
    timeout REAL, closed INTEGER, seconds REAL, python_seconds REAL, proof TEXT, reason TEXT,
    PRIMARY KEY (file, line, column, contestant));
PRAGMA user_version = {FORMAT};
"""

Place = tuple[str, int, int]


@dataclass(frozen=True)
class Located:
    file: str  # within the suite, with forward slashes
    line: int
    column: int

    @property
    def place(self) -> Place:
        return (self.file, self.line, self.column)


@dataclass(frozen=True)
class Blank(Located):
    declaration: str | None
    goal: str
    author: str | None  # the proof that stood here, if the library's source is at hand


@dataclass(frozen=True)
class Attempt(Located):
    contestant: str
    is_rival: bool
    timeout: float
    closed: bool
    seconds: float
    python_seconds: float  # CPU time of this process, the model included
    proof: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Results:
    suite: str
    holes: tuple[Blank, ...]
    attempts: tuple[Attempt, ...]

    def of(self, contestants: Collection[str]) -> "Results":
        """Only these contestants' results, if any are named."""
        return replace(self, attempts=tuple(a for a in self.attempts if not contestants or a.contestant in contestants))

    def left_open_by(self, contestant: str) -> dict[Place, Attempt]:
        if contestant not in (names := dict.fromkeys(attempt.contestant for attempt in self.attempts)):
            raise WayfinderError(f"{self.suite} has no results of {contestant!r}.", f"It has: {list(names)}.")
        return {a.place: a for a in self.attempts if a.contestant == contestant and not a.closed}


def read(suite: Path) -> Results:
    if not (suite / NAME).is_file():
        raise WayfinderError(f"Nothing has been run on {suite}.", "Start with `wayfinder bench run`.")
    with _transaction(suite) as store:
        holes = [Blank(*row) for row in store.execute("SELECT * FROM holes ORDER BY file, line, column")]
        rows = [Attempt(*row) for row in store.execute("SELECT * FROM attempts ORDER BY rowid")]
    attempts = [replace(row, is_rival=bool(row.is_rival), closed=bool(row.closed)) for row in rows]
    return Results(suite.resolve().name, tuple(holes), tuple(attempts))


def begin(suite: Path, digests: dict[str, str]) -> None:
    """Forgets what was recorded on files that have changed or gone."""
    with _transaction(suite) as store:
        stale = [(file,) for file, digest in store.execute("SELECT * FROM files") if digests.get(file) != digest]
        store.executemany("DELETE FROM files WHERE file = ?", stale)
        store.executemany("INSERT OR IGNORE INTO files VALUES (?, ?)", digests.items())


def forget(suite: Path, attempts: Iterable[Attempt]) -> None:
    with _transaction(suite) as store:
        keys = [(*attempt.place, attempt.contestant) for attempt in attempts]
        store.executemany("DELETE FROM attempts WHERE (file, line, column, contestant) = (?, ?, ?, ?)", keys)


def record(suite: Path, holes: Iterable[Blank], attempts: Iterable[Attempt]) -> None:
    with _transaction(suite) as store:
        store.executemany("INSERT OR REPLACE INTO holes VALUES (?, ?, ?, ?, ?, ?)", map(astuple, holes))
        store.executemany(f"INSERT OR REPLACE INTO attempts VALUES (?{', ?' * 10})", map(astuple, attempts))


@contextmanager
def _transaction(suite: Path) -> Iterator[sqlite3.Connection]:
    path, remedy = suite / NAME, "Delete it to start the suite afresh."
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            (version,) = store.execute("PRAGMA user_version").fetchone()
            if not version:
                store.executescript(SCHEMA)
            elif version != FORMAT:
                raise WayfinderError(f"{path} has format {version}, and this Wayfinder reads {FORMAT}.", remedy)
            store.execute("PRAGMA foreign_keys = ON")
            with store:
                yield store
    except sqlite3.OperationalError as error:
        raise WayfinderError(f"Cannot use {path}: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise WayfinderError(f"{path} is damaged: {error}.", remedy) from error
