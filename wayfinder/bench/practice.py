"""Runs the prover on blanked proofs, and records what Lean answered to each move, for the move ranker to learn from."""

import json
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wayfinder.bench import source
from wayfinder.folders import write_atomically
from wayfinder.model.banks import tactic_name
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.search import signals
from wayfinder.runtime.search.loop import Policy, Search
from wayfinder.runtime.search.tree import Edge, Node
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import Settings
from wayfinder.train.labels import attempt_step
from wayfinder.train.moves import FORMAT, SUFFIX
from wayfinder.train.steps import Outcome, step_line

NOISE = 0.8  # on the logarithm of each move's worth, so that every kind of move is sometimes tried early


@dataclass(frozen=True)
class Practice:
    out: Path
    settings: Settings
    per_file: int
    seed: int
    imports: tuple[str, ...] = ()

    def __call__(self, item: tuple[Path, str]) -> tuple[int, int]:
        """Practises on one file, given with its module's name. Returns how many holes were closed, and tried."""
        path, module = item
        stem, chance = self.out / f"{module}.{self.seed}", random.Random(f"{self.seed} {module}")
        if Path(f"{stem}{SUFFIX}").exists():
            return 0, 0
        original = source.with_imports(Source.read(path).text, self.imports)
        if (text := source.blanked(original, self.per_file, chance)) == original:
            return 0, 0
        file, searches = lean_file(path, self.settings), []
        with closing(Document(file, self.settings, text)) as document:
            searcher = document.searcher
            searcher.policy = shaken = _Shaken(searcher.policy, chance)
            for hole in document.load().elaboration.holes:
                if not hole.unfit and (states := document.backend.states(hole)):
                    searches.append(searcher.explore(states[0], self.settings.timeout))
        steps = "".join(line for search in searches for line in _steps(module, search))
        write_atomically(Path(f"{stem}.jsonl"), steps.encode())
        records = {"format": FORMAT, "module": module, "searches": [_record(search, shaken) for search in searches]}
        write_atomically(Path(f"{stem}{SUFFIX}"), json.dumps(records, ensure_ascii=False).encode())
        return sum(bool(search.root.proof) for search in searches), len(searches)


@dataclass(frozen=True)
class _Shaken:
    policy: Policy
    chance: random.Random
    seen: dict[tuple[Node, Move], signals.Signals] = field(default_factory=dict)  # as they were when it was weighed

    def worths(self, node: Node, moves: Sequence[Move]) -> list[float]:
        self.seen.update({(node, move): signals.of_move(node, move) for move in moves})
        return [worth * math.exp(self.chance.gauss(0, NOISE)) for worth in self.policy.worths(node, moves)]

    def weigh(self, edge: Edge) -> None:
        self.policy.weigh(edge)


def _record(search: Search, shaken: _Shaken) -> dict[str, Any]:
    numbers = {node: number for number, node in enumerate(search.nodes.values())}
    effort = dict.fromkeys(numbers, 0.0)
    for attempt in search.attempts:
        for node in attempt.node.lineage():
            effort[node] += attempt.outcome.seconds
    goals = [
        {
            "text": node.state.goals[0].text,
            "signals": signals.of_goal(node),
            "closed": [numbers[other] for other in node.closed],
            "proved": bool(node.proof),
            "effort": effort[node],
        }
        for node in numbers
    ]
    first = [attempt for attempt in search.attempts if (attempt.node, attempt.move) in shaken.seen]
    places = {(attempt.node, attempt.move.text): place for place, attempt in enumerate(first)}
    attempts = [
        {
            "goal": numbers[attempt.node],
            "tactic": tactic_name(attempt.move.tactic),
            "signals": shaken.seen[attempt.node, attempt.move],
            "seconds": attempt.outcome.seconds,
            "left": [numbers[child] for child in attempt.edge.children] if attempt.edge else None,
            "found": [places[key] for text in attempt.found if (key := (attempt.node, text)) in places],
        }
        for attempt in first
    ]
    return {"goals": goals, "attempts": attempts}


def _steps(module: str, search: Search) -> Iterator[str]:
    """The attempts that Lean accepted, as steps for `wayfinder train`."""
    theorem = search.root.state.hole.declaration or module
    for attempt in search.attempts:
        if attempt.edge and not attempt.edge.pending:
            outcome: Outcome = "advanced" if attempt.edge.children else "closed"
            goal = attempt.node.state.goals[0].text
            seconds, remaining = attempt.outcome.seconds, _length(attempt.edge) - 1
            yield step_line(attempt_step(module, theorem, goal, attempt.move.text, outcome, seconds, remaining))


def _length(edge: Edge) -> int:
    return 1 + sum(_length(child.proof) for child in edge.children if child.proof)
