"""Candidates for an invariant that come from the postcondition and from the loop's own tests."""

from collections.abc import Iterator
from itertools import product

from wayfinder.runtime.lemmas.loops.material import Material, is_element, negation, substituted
from wayfinder.runtime.lemmas.terms import AND, EQUAL, IMPLIES, Binder, Term, bind, conjuncts, variable

LARGEST = 70  # symbols in one


def true_statements(material: Material) -> Iterator[Term | None]:
    """None stands where the work can pause."""
    for each in dict.fromkeys(part for candidate in _candidates(material) for part in conjuncts(candidate)):
        if each.size <= LARGEST and material.moves(each) and material.is_usable(each):
            yield each if material.runs.holds(each) else None


def _candidates(material: Material) -> Iterator[Term]:
    yield from (EQUAL(part, first) for part, first in material.parts.items())
    # A best value so far means nothing before the first element.
    for seen in material.loop.place[:1] if material.loop.over == "list" else ():
        for empty in material.built(("(· = [])", seen)):
            yield from (
                IMPLIES(empty, EQUAL(*pair)) for pair in material.parts.items() if pair[0].kind in ("nat", "int")
            )
    parts = [part for part in material.post.subterms() if part.kind == "prop" and part.is_free and part.head is not AND]
    formulas = [*(each for part in parts if part.size <= LARGEST for each in (part, negation(part))), *material.facts]
    ended = dict.fromkeys(substituted(each, ending) for each in formulas for ending in material.endings or [{}])
    yield from (substituted(formula, cut) for formula, cut in product(ended, material.cuts))
    for formula, index, limit in product(ended, material.indices[:2], ("(· < ·)", "fun j i => i ≤ j")):
        yield _limited(material, formula, limit, index)
    for part, whole in product(material.parts, material.collections):
        yield from material.built(("(· ∈ ·)", part, whole)) if whole.sort and whole.sort.parts == (part.sort,) else ()
    yield from (each for condition in material.conditions for each in (condition, negation(condition)))
    for items in [*material.loop.place, *material.parts]:
        yield from _of_elements(material, items) if items.kind == "list" else ()


def _limited(material: Material, formula: Term, limit: str, index: Term) -> Term:
    """With its outermost quantifiers over the places on one side of `index` alone."""
    if not isinstance(formula.head, Binder):
        return formula.mapped(lambda each: _limited(material, each, limit, index))
    bound, (body,) = Term(formula.head.variable), formula.arguments
    if bound.kind != "nat" or formula.head.kind == "fun":
        return formula
    written = (part.arguments[1] for part in body.subterms() if is_element(part) and material.moves(part.arguments[0]))
    place = next((each for each in written if bound in each.variables and material.is_usable(each, bound)), bound)
    join = IMPLIES if formula.head.kind == "all" else AND
    return next((Term(formula.head, (join(guard, body),)) for guard in material.built((limit, place, index))), formula)


def _of_elements(material: Material, items: Term) -> Iterator[Term]:
    """That every element of a list meets one of the loop's tests, or is on one side of a number."""
    assert items.sort
    element = variable("element", items.sort.parts[0])
    heads = [each for each in material.loop.elements if each.sort is element.sort]
    tests = [each.replaced({head: element}) for each in material.conditions for head in heads if head in each.variables]
    for number in (each for each in material.parts if each.sort is element.sort and each.kind in ("nat", "int")):
        tests += material.built(("(· ≤ ·)", element, number), ("(· ≤ ·)", number, element))
    for member, test in product(material.built(("(· ∈ ·)", element, items)), tests):
        yield from (bind("all", element, IMPLIES(member, each)) for each in (test, negation(test)))
