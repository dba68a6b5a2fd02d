"""Facts about a goal that carry no name, so that they mean the same in a library that the model never saw."""

import math

from wayfinder.model.goaltext import RELATIONS, GoalText, Words, connective, parse

_HEADS = ("", "∀", "∃", "↔", "→", "∨", "∧", "¬", "=", "≠", "≤", "<", "∈", "∣")
_HYPOTHESIS_HEADS = ("∀", "∃", "↔", "→", "∨", "∧", "¬", "=", "≤", "<", "∈")
_LINEAR = frozenset("+-*/%()↑∧∨¬→↔") | RELATIONS | {"min", "max", "False"}


def shape(text: str) -> list[float]:
    """SHAPE_SIZE numbers, most between 0 and 1."""
    goal = parse(text)
    target = goal.target
    head, left, right = _sides(target)
    facts = [each.type for each in goal.hypotheses if each.is_proof]
    split = [_sides(fact) for fact in facts]
    heads = {each[0] for each in split}
    equations = [(one, other) for relation, one, other in split if relation in ("=", "↔")]
    line = " ".join(("", *target, ""))
    counts = (len(target), len(facts), len(goal.hypotheses), target.count("("), len(left), len(right))
    flags = (
        *(head == each for each in _HEADS),
        *(each in heads for each in _HYPOTHESIS_HEADS),
        target in facts,
        target == ("False",),
        bool(left) and left == right,
        bool(left) and sorted(left) == sorted(right),
        any(_is_variable(side, goal) for equation in equations for side in equation),
        any(" ".join(("", *one, "")) in line for one, _ in equations),
        any(" ".join(("", *other, "")) in line for _, other in equations),
        any("ih" in name for each in goal.hypotheses for name in each.names),
        any(each.names and "✝" in each.names[-1] for each in goal.hypotheses[-1:]),
        any(each.is_proof for each in goal.hypotheses[-1:]),
        "if" in target,
        "match" in target,
        "fun" in target,
        all(word in _LINEAR or word.isdigit() or word in goal.locals for word in target),
        goal.locals.isdisjoint(target),
    )
    present = {*target}
    shared = [_overlap(present, {*fact}) for fact in facts]
    overlaps = (
        _overlap({*left}, {*right}),
        shared[-1] if shared else 0.0,
        max(shared, default=0.0),
    )
    return [*(math.log1p(count) / 3 for count in counts), *map(float, flags), *overlaps]


def _sides(term: Words) -> tuple[str, Words, Words]:
    head, place = connective(term)
    return (head, term[:place], term[place + 1 :]) if place else (head, (), ())


def _is_variable(term: Words, goal: GoalText) -> bool:
    return len(term) == 1 and term[0] in goal.locals


def _overlap(one: set[str], other: set[str]) -> float:
    common = len(one & other)
    return common / max(len(one) + len(other) - common, 1)


SHAPE_SIZE = len(shape("⊢ True"))
