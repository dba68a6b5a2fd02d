"""Brings a proof's loop invariants to the state that Lean's new `do` elaborator gives a loop.

The old one sorted the mutable variables by name, in an `MProd`. The new one keeps them as declared, in a `Prod`. An
invariant in the old order may well have the right type, and then the errors are far from their cause.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, permutations

from wayfinder.runtime.repair.draft import Said
from wayfinder.runtime.repair.workshop import Workshop
from wayfinder.runtime.syntax.blocks import Range
from wayfinder.runtime.syntax.lexer import Lexed

RENAMES = {r"\bwithEarlyReturn\b": "withEarlyReturnNewDo", r"\bMProd\b": "Prod"}
ORDERS = 6  # that Lean is given to read, for the states of one size
_BINDERS = re.compile(r"(⇓\??|\bfun(?= +[\w']+ +[⟨(\w]))(.*?)(?:=>|↦)", re.S)
_FLAT_PATTERN = re.compile(r"[⟨(]\s*[\w']+(?:\s*,\s*[\w']+)+\s*[⟩)]")
_LAST_PATTERN = re.compile(r"(?:,\s*[\w']+){2,}\s*[⟩)]\s*\Z")
_OTHER_FIELD = {"1": "2", "2": "1", "fst": "snd", "snd": "fst"}
_WORD = re.compile(r"[\w']+")


def with_new_states(shop: Workshop, command: str, errors: list[Said]) -> tuple[str, list[Said]]:
    """The command, with each such change that leaves Lean less to object to, and its errors then."""
    start = len(shop.before)
    renamed = command[start : len(command) - len(shop.after)]
    if not re.search("|".join(["⇓", *RENAMES]), renamed):
        return command, errors
    for old, new in RENAMES.items():
        renamed = re.sub(old, new, renamed)
    command, errors = _best(shop, command, errors, [shop.before + renamed + shop.after])
    for size in sorted({len(state) for state in _states(command, start, len(command) - len(shop.after))}):
        states = [each for each in _states(command, start, len(command) - len(shop.after)) if len(each) == size]
        orders = islice(_orders(shop.drafts.above, [command[slice(*name)] for name in states[0]]), ORDERS)
        command, errors = _best(shop, command, errors, [_reordered(command, states, order) for order in orders])
    return _best(shop, command, errors, [*_with_other_fields(command, start, len(command) - len(shop.after))])


def _with_other_fields(command: str, start: int, end: int) -> Iterator[str]:
    """For a state of two variables that is taken apart with `.1` and `.2`."""
    proof = command[start:end]
    for name in dict.fromkeys(word for each in _BINDERS.finditer(proof) for word in _WORD.findall(each[2])[-1:]):
        field = re.compile(rf"(?<![\w.'])({re.escape(name)}\.)(1|2|fst|snd)\b")
        yield command[:start] + field.sub(lambda found: found[1] + _OTHER_FIELD[found[2]], proof) + command[end:]


def _best(shop: Workshop, command: str, errors: list[Said], drafts: Sequence[str]) -> tuple[str, list[Said]]:
    best = command, errors
    for draft in dict.fromkeys(drafts):
        if best[1] and draft != command and not shop.clock.cancelled.is_set():
            best = min(best, (draft, shop.errors(draft)), key=lambda each: _weight(each[1]))
    return best


def _weight(errors: Sequence[Said]) -> tuple[int, int]:
    """An invariant of the wrong type hides the errors after it, and so counts for more than any number of goals."""
    mistyped = sum("MProd" in error.text or "⊢" not in error.text for error in errors)
    return mistyped, sum(error.text.count("⊢") for error in errors)


def _states(command: str, start: int, end: int) -> list[list[Range]]:
    """The names in each pattern that takes a loop's state apart."""
    code, found = Lexed(command).code, []
    for binders in _BINDERS.finditer(code, start, end):
        first, last = binders.span(2)
        if binders[1].startswith("⇓"):  # Its pattern starts with the place in the list.
            first = last - len(binders[2].lstrip()) + 1
        flat = [*_FLAT_PATTERN.finditer(code, first, last)]
        if pattern := flat[-1] if flat else _LAST_PATTERN.search(code, first, last):
            found.append([word.span() for word in _WORD.finditer(code, *pattern.span())])
    return found


def _orders(above: str, names: Sequence[str]) -> Iterator[tuple[int, ...]]:
    """First those that the definitions above suggest, the nearest first, and then any other."""
    suggested = []
    for definition in reversed(re.split(r"\bdef\s", above)):
        declared = re.findall(r"\blet mut ([\w']+)", definition)
        for some in ([name for name in declared if name in names], declared):
            if len(some) == len(set(some)) == len(names):
                suggested.append(tuple(sorted(some).index(name) for name in some))
    others = islice(permutations(range(len(names))), ORDERS + 1)
    return (order for order in dict.fromkeys([*suggested, *others]) if order != tuple(range(len(names))))


def _reordered(command: str, states: Sequence[Sequence[Range]], order: Sequence[int]) -> str:
    text = command
    for names in reversed(states):
        for (start, end), source in reversed([*zip(names, order, strict=True)]):
            text = text[:start] + command[slice(*names[source])] + text[end:]
    return text
