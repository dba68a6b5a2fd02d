"""Laws with logic in them: what a proposition comes to, what follows from it, and conditional equations."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from wayfinder.runtime.lemmas.terms import AND, EQUAL, NOT, OR, Claim, Symbol, Term
from wayfinder.runtime.lemmas.testing import UNDEFINED, Tester

MOST_ATOMS = 24


def atoms(variables: Sequence[Term], relations: Sequence[Symbol], true: Term) -> list[Term]:
    """The propositions that apply one relation to some of the variables."""
    found = [
        EQUAL(a, b) for a, b in combinations(variables, 2) if a.sort is b.sort and a.sort and a.sort.kind != "function"
    ]
    for relation in relations:
        for chosen in permutations(variables, len(relation.parameters)):
            if all(each.sort is sort for each, sort in zip(chosen, relation.parameters, strict=True)):
                found.append(as_proposition(relation(*chosen), true))
    return found[:MOST_ATOMS]


def as_proposition(term: Term, true: Term) -> Term:
    return EQUAL(term, true) if term.sort and term.sort.kind == "bool" else term


def truth(term: Term, tester: Tester) -> int:
    """A bit for each test in which it holds."""
    return sum(1 << at for at, value in enumerate(tester.batches[1].column(term)) if value)


def logical_laws(proposition: Term, simple: Sequence[Term], tester: Tester) -> Iterator[Claim]:
    """One equivalence with these simple propositions if there is one, and else the implications between them and it."""
    everywhere, ours = (1 << len(tester.batches[1])) - 1, truth(proposition, tester)
    if ours in (0, everywhere):
        yield Claim((), proposition if ours else NOT(proposition))
        return
    literals = {truth(atom, tester): atom for atom in reversed(simple) if atom != proposition}
    literals = {everywhere ^ mask: NOT(atom) for mask, atom in literals.items()} | literals
    literals = {mask: atom for mask, atom in literals.items() if 0 < mask < everywhere}
    pairs = [*combinations(literals.items(), 2)]
    formulas = {a | b: OR(p, q) for (a, p), (b, q) in pairs} | {a & b: AND(p, q) for (a, p), (b, q) in pairs} | literals
    if ours in formulas and tester.holds(law := Claim((), EQUAL(proposition, formulas[ours]))):
        yield law
        return
    yield from (
        Claim((proposition,), atom) for mask, atom in literals.items() if not ours & ~mask and atom.head is not NOT
    )
    yield from (
        Claim((atom,), proposition) for mask, atom in literals.items() if not mask & ~ours and atom.head is not NOT
    )
    for (a, p), (b, q) in permutations(literals.items(), 2):
        if a & ~ours and b & ~ours and a & b and not a & b & ~ours and q.head is not NOT and p.size <= q.size:
            yield Claim((p, q), proposition)


def conditional_equations(
    term: Term, others: Sequence[Term], simple: Sequence[Term], tester: Tester
) -> Iterator[Claim]:
    """For each simple condition, the first of the other terms that equals this one wherever the condition holds."""
    batch = tester.batches[0]
    ours = batch.column(term)
    agreements = [
        (other, [a == b and a is not UNDEFINED for a, b in zip(ours, batch.column(other), strict=True)])
        for other in others
    ]
    for condition in (
        *(NOT(atom) for atom in simple),
        *(atom for atom in simple if not atom.arguments[0].is_variable or atom.head is not EQUAL),
    ):
        rows = [at for at, holds in enumerate(batch.column(condition)) if holds]
        for other, agrees in agreements if len(rows) > 3 else ():
            if (
                not all(agrees)
                and all(agrees[at] for at in rows)
                and tester.holds(law := Claim((condition,), EQUAL(term, other)))
            ):
                yield law
                break
