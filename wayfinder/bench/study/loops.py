"""Random loops over a list, an array or a range, each with guesses at its specification."""

from collections.abc import Iterator
from typing import NamedTuple

from wayfinder.bench.study.expressions import (
    ARRAY,
    BOOL,
    INT,
    LIST,
    NAT,
    OPERATIONS,
    OPTION,
    PROP,
    Definition,
    Guess,
    Operation,
    Typed,
    Writer,
)


class Items(NamedTuple):
    """What a loop runs through, which is called `t`."""

    type: str
    range: str  # after `for x in`
    listed: str
    size: str
    at: str  # the item at `i`
    every: str  # the start of a statement about each item
    some: str
    item: str  # what those two call it


SOURCES = (
    Items(LIST, "t", "t", "t.length", "t[i]!", "∀ x ∈ t,", "∃ x ∈ t,", "x"),
    Items(ARRAY, "t", "t.toList", "t.size", "t[i]!", "∀ i, i < t.size →", "∃ i, i < t.size ∧", "t[i]!"),
    Items(NAT, "[0:t]", "(List.range t)", "t", "i", "∀ i, i < t →", "∃ i, i < t ∧", "i"),
)
ITEM = "§"  # stands for the item until the loop's form gives it a name


def loop(writer: Writer, name: str) -> Definition:
    items, keys = writer.chance.choice(SOURCES), [Typed("k", NAT)] * writer.happens(0.5)
    operation = writer.chance.choice([each for each in OPERATIONS if each.type != PROP])
    scope = [Typed(ITEM, NAT), *keys]
    share = writer.share(operation, scope)
    guard = writer.test(scope) if writer.happens(0.35) else None
    stops = bool(guard) and writer.happens(0.35)
    order = writer.chance.choice((1, 1, -1))
    step = operation.joined(["acc", share][::order])
    body = _written(writer, items, operation, step, guard, stops)
    made = Definition(name, (Typed("t", items.type), *keys), operation.type, body, is_loop=True)
    kept = f"(List.{'takeWhile' if stops else 'filter'} (fun x => decide ({guard})) {items.listed})"
    specifications = [
        *_computed(made.call, operation, (kept if guard else items.listed).replace(ITEM, "x"), share, order),
        *(each.replace(ITEM, items.item) for each in _described(made.call, operation, items, guard, share)),
    ]
    return made._replace(guesses=tuple(Guess(made.parameters, each) for each in specifications))


def _written(writer: Writer, items: Items, operation: Operation, step: str, guard: str | None, stops: bool) -> str:
    """The loop in one of its forms. Where the guard fails it passes over the item or, if it `stops`, ends."""
    type_, unit = operation.type, operation.unit
    forms = ["for", "for", "index", "while", "recursion", "recursion", *["fold"] * 2 * (not stops)]
    form = writer.chance.choice([each for each in forms if items.type != LIST or each not in ("index", "while")])
    if form == "fold":
        after = f"if {guard} then {step} else acc" if guard else step
        return f"\n  List.foldl (fun acc x => {after}) {unit} {items.listed}".replace(ITEM, "x")
    if form == "recursion":
        again = "go rest" if items.type == LIST else "go (i + 1)"
        after = f"{again} {step}"
        after = f"if {guard} then {after} else {'acc' if stops else f'{again} acc'}" if guard else after
        if items.type == LIST:
            head = f"(items : {LIST}) (acc : {type_}) : {type_} :=\n    match items with\n    | [] => acc"
            return f"\n  let rec go {head}\n    | x :: rest => {after}\n  go t {unit}".replace(ITEM, "x")
        head = f"(i : Nat) (acc : {type_}) : {type_} :=\n    if i < {items.size} then ({after}) else acc"
        return f"\n  let rec go {head}\n  termination_by {items.size} - i\n  go 0 {unit}".replace(ITEM, items.at)
    inside = [f"acc := {step}"]
    if guard:
        inside = [f"if {guard} then", f"  {inside[0]}", *["else", "  break"] * stops]
    head_, end = {
        "for": ([f"for x in {items.range} do"], []),
        "index": ([f"for i in [0:{items.size}] do"], []),
        "while": (["let mut i := 0", f"while i < {items.size} do"], ["i := i + 1"]),
    }[form]
    lines = [f"let mut acc : {type_} := {unit}", *head_, *(f"  {each}" for each in (*inside, *end)), "return acc"]
    return " Id.run do" + "".join(f"\n  {each}" for each in lines).replace(ITEM, "x" if form == "for" else items.at)


def _computed(result: str, operation: Operation, listed: str, share: str, order: int) -> Iterator[str]:
    """The result by the library's functions."""
    each = f"(fun x => {share.replace(ITEM, 'x')})"
    listed = listed if order == 1 or operation.type not in (LIST, OPTION) else f"{listed}.reverse"
    forms = {
        NAT: [f"({listed}.map {each}).sum", f"({listed}.map {each}).foldr (fun a b => {operation.joined('ab')}) 0"],
        INT: [f"({listed}.map (β := Int) {each}).sum"],
        LIST: [f"{listed}.flatMap {each}"],
        BOOL: [f"{listed}.all {each}", f"{listed}.any {each}"],
        OPTION: [f"{listed}.findSome? {each}"],
    }
    yield from (f"{result} = {form}" for form in forms[operation.type])


def _described(result: str, operation: Operation, items: Items, guard: str | None, share: str) -> list[str]:
    """What the result has to do with the items."""
    every = f"{items.every} {guard} →" if guard else items.every
    some = f"{items.some} {guard} ∧" if guard else items.some
    return {
        NAT: [
            f"{every} {share} ≤ {result}",
            f"{result} ≤ {items.size}",
            f"{result} = {operation.unit} ∨ {some} {result} = {share}",
            f"{result} = 0 ↔ {every} {share} = 0",
        ],
        INT: [f"{result} ≤ Int.ofNat {items.size}"],
        LIST: [f"∀ y, y ∈ {result} ↔ {some} y ∈ {share}", f"{result}.length ≤ {items.size}"],
        BOOL: [f"{result} = true ↔ {each} {share} = true" for each in (every, some)],
        OPTION: [f"{result} = none ↔ {every} {share} = none", f"∀ y, {result} = some y → {some} {share} = some y"],
    }[operation.type]
