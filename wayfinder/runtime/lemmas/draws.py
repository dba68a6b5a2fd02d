"""Draws values for some variables so that premises hold of them, even premises that random values rarely meet."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from wayfinder.runtime.lemmas.compiler import FAULTS, Code, Program, variables_in
from wayfinder.runtime.lemmas.values import Sampler, Sort

REPAIRS = 10  # of one draw, before it is given up


class Premise(NamedTuple):
    holds: Callable[..., bool]
    places: list[int]  # of the variables in it
    solved: tuple[int, Callable[..., Any]] | None  # for `x = t`: the place of `x`, and `t`


def draws(
    program: Program, sampler: Sampler, variables: dict[str, Sort], premises: Sequence[Code], sizes: Iterator[int]
) -> Iterator[list[Any] | None]:
    """One for each size; None where a draw failed. A draw is repaired where it fails, or made from an earlier one."""
    names, sorts, chance = list(variables), list(variables.values()), sampler.chance
    compiled = [_premise(program, names, premise) for premise in premises]
    found: list[list[Any]] = []

    def change(row: list[Any], at: int, size: int) -> None:
        twins = [other for other, sort in enumerate(sorts) if sort is sorts[at] and other != at]
        start = row[chance.choice(twins)] if twins and chance.random() < 0.25 else row[at]
        row[at] = start if start != row[at] and chance.random() < 0.6 else sampler.change(sorts[at], start, size)

    def draw(size: int) -> list[Any] | None:
        if compiled and found and sorts and chance.random() < 0.5:
            row = list(chance.choice(found[-12:]))
            change(row, chance.randrange(len(row)), size)
        else:
            row = [sampler.draw(sort, size) for sort in sorts]
        for _ in range(REPAIRS):
            program.refuel()
            if not (failed := next((premise for premise in compiled if not premise.holds(*row)), None)):
                return row
            if failed.solved:
                row[failed.solved[0]] = failed.solved[1](*row)
            elif failed.places:
                change(row, chance.choice(failed.places), size)
        return None

    for size in sizes:
        try:
            row = draw(size)
        except FAULTS:
            row = None
        found += [row] if row is not None and row not in found[-12:] else []
        yield row


def _premise(program: Program, names: list[str], code: Code) -> Premise:
    solved = None
    for one, other in (code[1:], code[:0:-1]) if code[0] == "equal" else ():
        if one[0] == "var" and one[1] in names and one[1] not in variables_in(other):
            solved = names.index(one[1]), program.function(names, other)
    inside = variables_in(code)
    return Premise(program.function(names, code, True), [at for at, name in enumerate(names) if name in inside], solved)
