"""Makes labelled steps: of the tactics that `lean/Trace.lean` saw run, and of the prover's own attempts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wayfinder.model.banks import FAMILIES, bank_positions, coarse_anchors, family_of, tactic_name
from wayfinder.model.goaltext import parse, words
from wayfinder.train.steps import Outcome, Step

Event = Mapping[str, Any]
_UNFINISHED = re.compile(r"\b(sorry|admit|stop)\b")


def attempt_step(
    module: str, theorem: str, goal: str, tactic: str, outcome: Outcome, seconds: float, remaining: int | None = None
) -> Step:
    """One attempt of the prover. `remaining` is given if it advanced, and so many more steps finished the proof."""
    solvable = outcome == "closed" or remaining is not None
    step = _step(module, theorem, goal, [tactic], outcome)
    return replace(step, source="prover", solvable=solvable, remaining=remaining or 0, seconds=seconds)


def author_steps(module: str, commands: Iterable[Mapping[str, Any]]) -> Iterator[Step]:
    """The steps of each finished proof, from the lines that the extractor printed for one module."""
    statements: dict[str, str] = {}
    written: set[str] = set()
    for command in commands:
        statements |= command["statements"]
        if command["errors"] or any(_UNFINISHED.search(event["tactic"]) for event in command["events"]):
            continue
        declarations = defaultdict(list)
        for event in sorted(command["events"], key=lambda event: event["id"]):
            declarations[event["declaration"]].append(event)
        for events in declarations.values():
            for step in _proof(module, events, statements):
                fresh = {name: statements[name] for name in step.premises if name not in written}
                written.update(fresh)
                yield replace(step, statements=fresh)


def _step(module: str, theorem: str, goal: str, proof: Sequence[str], outcome: Outcome) -> Step:
    """The first step of `proof`, with the labels that follow from text alone."""
    name, family = tactic_name(proof[0]), family_of(proof[0])
    closes = [f"{name}-solvable", "one-liner"] if outcome == "closed" else []
    return Step(
        goal=goal,
        theorem=theorem,
        index=0,
        total=1,
        directions=FAMILIES[family].directions if family else {},
        anchors=[*coarse_anchors(goal), f"next:{name}", *closes],
        positions=bank_positions(goal, proof),
        tactic=proof[0],
        premises=(),
        remaining=len(proof) - 1,
        solvable=True,
        outcome=outcome,
        module=module,
    )


def _parents(events: Sequence[Event]) -> dict[int, int | None]:
    """For each step that stayed in the proof, the step that made its goal; in the order in which they ran."""
    parents: dict[int, int | None] = {}
    makers: dict[str, int] = {}
    steps = [event for event in events if event["goal"] and event["consumed"]]
    # Of two steps on one goal, the earlier was backtracked; Lean also runs some blocks twice.
    last_on_goal = {event["consumed"][0]: event["id"] for event in steps}
    last_in_place = {(event["line"], event["column"], event["goal"]): event["id"] for event in steps}
    is_step = {event["id"] for event in steps}
    for event in events:
        inside = event["inside"] if event["inside"] in is_step else parents.get(event["inside"])
        parents[event["id"]] = next((makers[goal] for goal in event["consumed"] if goal in makers), inside)
        if event["id"] in is_step:
            makers |= dict.fromkeys(event["produced"], event["id"])
    kept: dict[int, int | None] = {}
    for number in sorted({*last_on_goal.values()} & {*last_in_place.values()}):
        if parents[number] is None or parents[number] in kept:
            kept[number] = parents[number]
    return kept


def _proof(module: str, events: Sequence[Event], statements: Mapping[str, str]) -> Iterator[Step]:
    by_id, parents = {event["id"]: event for event in events}, _parents(events)
    index = {number: place for place, number in enumerate(parents)}
    below: dict[int, list[int]] = {number: [] for number in parents}
    for number, parent in reversed(parents.items()):
        if parent is not None:
            below[parent] += [number, *below[number]]
    closers = {number for number in parents if not below[number] and not by_id[number]["produced"]}
    for number, parent in parents.items():
        event, rest = by_id[number], [by_id[other] for other in below[number]]
        goal = re.sub(r"\Acase .*\n", "", event["goal"])
        proof = [each["tactic"] for each in (event, *rest)]
        step = _step(module, event["declaration"], goal, proof, "closed" if number in closers else "advanced")
        # The term of a step holds the terms of the steps written inside it.
        used = {*event["used"]}.difference(*(each["used"] for each in rest))
        ends = {f"ends:{tactic_name(each['tactic'])}" for each in (event, *rest) if each["id"] in closers}
        yield replace(
            step,
            index=index[number],
            total=len(parents),
            anchors=[*step.anchors, *sorted(ends), *_citing(step, event["cited"], statements)],
            premises=sorted((used | {*event["cited"]}) & statements.keys()),
            cited=sorted(event["cited"]),
            constants=sorted(event["constants"]),
            parent=None if parent is None else index[parent],
            seconds=round(event["nanos"] / 1e9, 5),
            line=event["line"],
        )


def _citing(step: Step, cited: Sequence[str], statements: Mapping[str, str]) -> list[str]:
    facts = {name for each in parse(step.goal).hypotheses if each.is_proof for name in each.names}
    rewrites = family_of(step.tactic) in ("simplification", "rewriting", "saturation")
    applies = {
        "cites-lemma": any(name in statements for name in cited),
        "cites-local": not facts.isdisjoint(words(step.tactic.partition("\n")[0])),
        "unfolds": rewrites and any(name not in statements for name in cited),
    }
    return [anchor for anchor, holds in applies.items() if holds]
