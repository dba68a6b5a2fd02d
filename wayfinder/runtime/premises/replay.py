"""Compiled theorems posed as goals, each with only what stood above it in scope: for training and for measuring."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from wayfinder.proofnet.anchors import Record
from wayfinder.proofnet.network import Network
from wayfinder.proofnet.packed import Packer
from wayfinder.runtime.lean import programs
from wayfinder.runtime.lean.process import Process
from wayfinder.runtime.premises.features import GoalFeatures
from wayfinder.runtime.premises.indexer import MEGABYTES, Folders, is_indexed
from wayfinder.runtime.premises.ranking import Fit
from wayfinder.runtime.syntax.lexer import without_comments
from wayfinder.runtime.syntax.scan import imports_in

HEADER = 8000  # characters of a source that hold its imports


class Replay:
    """`lean/Replay.lean` with some modules imported. Close it after use."""

    def __init__(self, folders: Folders, modules: Sequence[str]) -> None:
        environment = folders.toolchain.environment(folders.compiled)
        self._process = Process([programs.build(folders.toolchain, "Replay")], Path.cwd(), environment, MEGABYTES)
        self._process.send(json.dumps(modules).encode() + b"\n")

    def ask(self, exercise: "Exercise", question: str, **arguments: Any) -> Any:
        request = {"name": exercise.name, "part": exercise.part, "question": question, "arguments": arguments}
        self._process.send(json.dumps(request).encode() + b"\n")
        return json.loads(self._process.receive(math.inf))

    def checker(self, exercise: "Exercise") -> Callable[[list[str]], Sequence[Fit | None]]:
        return lambda names: self.ask(exercise, "fit", names=names) or [None] * len(names)

    def printer(self, exercise: "Exercise") -> Callable[[list[str]], Sequence[str | None]]:
        return lambda names: self.ask(exercise, "statements", names=names) or [None] * len(names)

    def parts(self, exercise: "Exercise") -> list["Exercise"]:
        """The goals inside a theorem's proof term whose own proofs use something that its author cited."""
        whole, *parts = self.ask(exercise, "parts") or [{"used": []}]
        # A rewrite by `rfl` is in no term, so there is no telling which part it served.
        untraced = np.setdiff1d(exercise.cited, exercise.network.named(whole["used"]))
        found = []
        for number, part in enumerate(parts):
            inside = exercise.network.named(part.pop("used"))
            if len(cited := np.intersect1d(exercise.cited, inside)) and part != exercise.goal:
                used, outside = np.intersect1d(exercise.used, inside), np.setdiff1d(exercise.cited, inside)
                found.append(Exercise(exercise.name, exercise.network, part, cited, used, number, outside, untraced))
        return found

    def close(self) -> None:
        self._process.kill()


def _nothing() -> np.ndarray:
    return np.empty(0, np.int32)


@dataclass(frozen=True)
class Exercise:
    name: str
    network: Network  # its module's imports, and the declarations above it
    goal: Record  # its statement alone
    cited: np.ndarray  # the entities that its author named
    used: np.ndarray  # those that tactics brought in
    part: int | None = None  # which goal inside the proof, if not the statement
    outside: np.ndarray = field(default_factory=_nothing)  # what is cited only in the rest of the proof
    untraced: np.ndarray = field(default_factory=_nothing)  # what may or may not be cited for this part

    def features(self, named: bool = True, seeds: int = 0) -> GoalFeatures:
        """`seeds` of the premises from the rest of the proof count as used already."""
        return GoalFeatures.of(self.network, self.goal, self.name if named else None, self.outside[:seeds])


def exercises(
    library: Network, module: str, records: Sequence[Record], most: int, random: Random, proofs: bool = True
) -> Iterator[Exercise]:
    """Up to `most` of a module's theorems that cite something. Without `proofs`, those above them have none either."""
    citing = [at for at, record in enumerate(records) if record.get("cited")]
    packer = Packer()
    packed_modules = [packer.declarations(module, [record], proofs) for record in records] if citing else []
    for at in sorted(random.sample(citing, min(most, len(citing)))):
        record = records[at]
        above = [
            packed
            for packed, other in zip(packed_modules[:at], records, strict=False)
            if other["line"] < record["line"]
        ]
        network = Network(above, below=library)
        goal = Record(
            constants=record["constants"],
            pairs=record["pairs"],
            hypotheses=record["hypotheses"],
            equation=record["equation"],
        )
        if len(cited := network.named(record["cited"])):
            yield Exercise(record["name"], network, goal, cited, network.named(record["used"]))


def all_imports(folders: Folders, module: str) -> list[str]:
    """All that a module imports, by its source, each after its own imports."""
    seen: dict[str, None] = {}

    def visit(importer: str) -> None:
        for imported in _direct_imports(folders.source(importer)):
            if imported not in seen and is_indexed(imported):
                visit(imported)
                seen[imported] = None

    visit(module)
    return list(seen)


@cache
def _direct_imports(source: Path | None) -> list[str]:
    header = without_comments(source.read_text(encoding="utf-8")[:HEADER] if source else "prelude")
    return ["Init"] * ("prelude" not in header.split()[:2]) + imports_in(header)[0]
