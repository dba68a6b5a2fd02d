"""A proof step, and its line of JSON (docs/training.md). Nothing here needs torch."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from wayfinder.errors import WayfinderError
from wayfinder.model.banks import BANKS, POSITIONS, SIGNS, BankPosition, tactic_name

VERSION = 1
DIRECTION_KEYS = {bank: "decompose" if bank == "DECOMPOSITION" else bank.lower() for bank in BANKS}
Outcome = Literal["closed", "advanced", "failed"]


@dataclass(frozen=True)
class Step:
    goal: str
    theorem: str
    index: int  # among the theorem's steps, in the order in which they ran
    total: int
    directions: Mapping[str, int]  # by bank; any may be missing
    anchors: Sequence[str]
    positions: Mapping[str, BankPosition]
    tactic: str  # its whole text
    premises: Sequence[str]  # the theorems that it cites, or that are in the term that it built
    remaining: int  # the steps after it that its goal still took
    solvable: bool  # whether it is part of a finished proof
    outcome: Outcome
    module: str = ""
    source: Literal["author", "prover"] = "author"
    cited: Sequence[str] = ()  # the theorems and definitions that its text names
    constants: Sequence[str] = ()  # of the goal
    parent: int | None = None  # the index of the step that made its goal
    seconds: float = 0.0
    line: int = 0
    statements: Mapping[str, str] = field(default_factory=dict)  # of premises; once in a file is enough

    @property
    def is_right(self) -> bool:
        """Only a step of a finished proof shows which way to go."""
        return self.solvable and self.outcome != "failed"


def step_line(step: Step) -> str:
    record = {
        "version": VERSION,
        "module": step.module,
        "theorem_id": step.theorem,
        "step_index": step.index,
        "total_steps": step.total,
        "goal_state": step.goal,
        "nav_labels": {DIRECTION_KEYS[bank]: sign for bank, sign in step.directions.items()},
        "anchor_labels": step.anchors,
        "ground_truth": {
            "tactic": tactic_name(step.tactic),
            "text": step.tactic,
            "premises": step.premises,
            "cited": step.cited,
            "remaining_steps": step.remaining,
            "solvable": step.solvable,
        },
        "bank_positions": step.positions,
        **{key: getattr(step, key) for key in _EXTRAS},
    }
    return json.dumps(record, ensure_ascii=False) + "\n"


def read_steps(paths: Iterable[Path]) -> Iterator[Step]:
    """The steps in these files, and in the `.jsonl` files under these folders."""
    for path in paths:
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            try:
                lines = file.read_bytes().splitlines()
            except OSError as error:
                raise WayfinderError(f"Cannot read {file}: {error.strerror}") from None
            for number, line in enumerate(lines, 1):
                try:
                    if text := line.decode("utf-8-sig").strip():
                        yield _step(json.loads(text))
                except _BadField as error:
                    raise WayfinderError(f"{file}:{number}: {error}") from None
                except (ValueError, RecursionError) as error:
                    raise WayfinderError(f"{file}:{number}: not a line of JSON in UTF-8 ({error})") from None


class _BadField(Exception):
    pass


Rule = tuple[str, Callable[[Any], bool]]


def _one_of(*values: Any) -> Rule:
    wanted = " or ".join(map(json.dumps, values))
    return wanted, lambda value: value in values and type(value) is type(values[0])


_TEXT: Rule = "text", lambda value: isinstance(value, str)
_GOAL: Rule = "a goal with a ⊢", lambda value: isinstance(value, str) and "⊢" in value
_COUNT: Rule = "a whole number from 0", lambda value: type(value) is int and 0 <= value < 2**31
_OBJECT: Rule = "an object", lambda value: isinstance(value, dict)
_TEXTS: Rule = "a list of texts", lambda value: isinstance(value, list) and all(map(_TEXT[1], value))
_SIGN, _FLAG = _one_of(*SIGNS), _one_of(True, False)
_POSITION: Rule = (
    "[sign, depth], with a depth of 0 for the sign 0 only",
    lambda at: isinstance(at, list) and len(at) == 2 and _SIGN[1](at[0]) and _COUNT[1](at[1]) and all(at) == any(at),
)
_EXTRAS: dict[str, Rule] = {
    "source": _one_of("author", "prover"),
    "outcome": _one_of("closed", "advanced", "failed"),
    "seconds": ("a number from 0", lambda value: type(value) in (int, float) and 0 <= value < math.inf),
    "parent": ("null or a step_index", lambda value: value is None or _COUNT[1](value)),
    "line": _COUNT,
    "constants": _TEXTS,
    "statements": ("an object of texts", lambda value: _OBJECT[1](value) and all(map(_TEXT[1], value.values()))),
}


def _step(record: Any) -> Step:
    def get(path: str, rule: Rule, *default: Any) -> Any:
        outer, _, key = path.rpartition(".")
        holder = get(outer, _OBJECT) if outer else record
        if key not in holder:
            if not default:
                raise _BadField(f"`{path}` is missing")
            return default[0]
        if not rule[1](holder[key]):
            raise _BadField(f"`{path}` must be {rule[0]}, not {json.dumps(holder[key], ensure_ascii=False):.60}")
        return holder[key]

    def by_bank(outer: str, keys: Mapping[str, str], rule: Rule) -> dict[str, Any]:
        given = get(outer, _OBJECT)
        if unknown := given.keys() - keys.values():
            raise _BadField(f"`{outer}.{min(unknown)}` is not one of {', '.join(keys.values())}")
        return {bank: get(f"{outer}.{key}", rule) for bank, key in keys.items() if key in given}

    if not isinstance(record, dict):
        raise _BadField("a step must be a JSON object")
    get("version", (f"{VERSION} (run `wayfinder extract` again)", lambda value: value == VERSION), VERSION)
    goal, remaining = get("goal_state", _GOAL), get("ground_truth.remaining_steps", _COUNT)
    positions = by_bank("bank_positions", {bank: bank for bank in BANKS}, _POSITION)
    extras = {key: get(key, rule) for key, rule in _EXTRAS.items() if key in record}
    return Step(
        goal=goal,
        theorem=get("theorem_id", _TEXT),
        index=get("step_index", _COUNT),
        total=get("total_steps", _COUNT),
        directions=by_bank("nav_labels", DIRECTION_KEYS, _SIGN),
        anchors=get("anchor_labels", _TEXTS),
        positions={
            bank: BankPosition(sign, min(depth, POSITIONS[-1].depth)) for bank, (sign, depth) in positions.items()
        },
        tactic=get("ground_truth.text", _TEXT, get("ground_truth.tactic", _TEXT)),
        premises=get("ground_truth.premises", _TEXTS),
        cited=get("ground_truth.cited", _TEXTS, ()),
        remaining=remaining,
        solvable=get("ground_truth.solvable", _FLAG),
        module=get("module", _TEXT, ""),
        **{"outcome": "advanced" if remaining else "closed", **extras},
    )
