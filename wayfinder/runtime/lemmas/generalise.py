"""Claims that say what a stuck goal says, but more generally, so that an induction of their own can prove them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice, product

from wayfinder.runtime.lemmas.rewriting import Loops, Rewriter, Rule, match, sides
from wayfinder.runtime.lemmas.terms import (
    AND,
    EQUAL,
    FALSE,
    NOT,
    PROOF,
    Binder,
    Claim,
    Sequent,
    Term,
    conjuncts,
    fresh,
)
from wayfinder.runtime.lemmas.testing import Tester

MOST_TARGETS = 5
MOST_SUBSETS = 24  # of a subterm's places that are tried, to tell them apart
LARGEST = 90  # symbols in a goal that is generalised


def generalisations(goal: Sequent, hypotheses: Collection[str], tester: Tester, definitions: Rewriter) -> list[Claim]:
    """The simplest first. `hypotheses` names the facts that are induction hypotheses."""
    if goal.target.size > LARGEST:
        return []
    facts = {name: Claim.of(fact, goal.target, *goal.variables) for name, fact in goal.facts.items()}
    known = [part for name, fact in facts.items() if name not in hypotheses for part in _as_premises(fact, goal)]
    assumed = [part for name in hypotheses if name in facts for part in _as_premises(facts[name], goal)]
    assumed = [part for part in assumed if part.head is not EQUAL or _is_truth(part.arguments[1])]
    found: dict[Claim, float] = {}
    for target, used in islice(_targets(goal, [facts[name] for name in hypotheses if name in facts]), MOST_TARGETS):
        with suppress(Loops):
            target = definitions.normal(target) if used else target
        for depth, conclusion in enumerate(_cancelled(target, known, tester)):
            for premises in dict.fromkeys([_needed(Claim((*known,), conclusion), tester), (*known, *assumed)]):
                if premises is not None and not _is_trivial(conclusion) and (not used or len(premises) <= len(known)):
                    for rank, claim in enumerate(_generalised(Claim(premises, conclusion), tester)):
                        cost = claim.term.size + 2 * rank + 3 * len(claim.premises) + depth
                        # A claim that only restates the goal leads to the same stuck goal, one step further.
                        cost += 10 * (
                            claim.canonical == Claim(premises, conclusion).canonical and bool(hypotheses) and not used
                        )
                        found[claim.canonical] = min(cost, found.get(claim.canonical, cost))
    return sorted(found, key=found.__getitem__)


def _as_premises(fact: Claim, goal: Sequent) -> list[Term]:
    """A fact's conclusion, with its own variables set so that it speaks of the target's subterms."""
    fixed = frozenset(goal.variables)
    if fixed.issuperset(fact.conclusion.variables):
        return conjuncts(fact.conclusion) if fixed.issuperset(fact.term.variables) else []
    unknown = {*fact.conclusion.variables} - fixed
    calls = [part for part in fact.conclusion.subterms() if part.arguments and unknown <= {*part.variables}]
    for call in sorted(calls, key=lambda part: -part.size):
        matches = [values for part in goal.target.subterms() if part.is_free and (values := match(call, part, fixed))]
        if matches:
            return [
                *dict.fromkeys(each for values in matches[:2] for each in conjuncts(fact.conclusion.replaced(values)))
            ]
    return []


def _targets(goal: Sequent, hypotheses: Sequence[Claim]) -> Iterator[tuple[Term, bool]]:
    """The target after the induction hypotheses have rewritten one side of it, and as it stands."""
    target, fixed, seen = goal.target, frozenset(goal.variables), {goal.target}
    pairs = [pair for hypothesis in hypotheses if (pair := sides(hypothesis)) and not _is_truth(pair[1])]
    for left, right in list(pairs):  # The hypothesis most often wanted is the one about the goal's own variables.
        unknown = [each for each in dict.fromkeys((*left.variables, *right.variables)) if each not in fixed]
        choices = product(*([each for each in target.variables if each.sort is wanted.sort] for wanted in unknown))
        if unknown and not right.variables:
            pairs += [(left.replaced(dict(zip(unknown, chosen, strict=True))), right) for chosen in islice(choices, 1)]
    for flip in (1, -1):
        rules = [Rule(left, right, fixed) for left, right in (pair[::flip] for pair in pairs)]
        options = [_rewritten(target, rules)]
        if target.head is EQUAL:
            left, right = target.arguments
            options = [EQUAL(_rewritten(left, rules), right), EQUAL(left, _rewritten(right, rules))][::flip] + options
        for option in options:
            if option not in seen and fixed.issuperset(option.variables):
                seen.add(option)
                yield option, True
    yield target, False


def _rewritten(term: Term, rules: Sequence[Rule]) -> Term:
    for rule in rules:
        if {*rule.right.variables} <= {*rule.left.variables, *rule.fixed} and (
            values := match(rule.left, term, rule.fixed)
        ) is not None:
            return rule.right.replaced(values)
    return term if isinstance(term.head, Binder) else term.mapped(lambda argument: _rewritten(argument, rules))


def _cancelled(target: Term, known: Sequence[Term], tester: Tester) -> list[Term]:
    """The target without what its two sides share, as far as it stays true. The innermost comes first."""
    if target.head is EQUAL and target.arguments[0].head == target.arguments[1].head:
        left, right = target.arguments
        pairs = [
            pair
            for pair in zip(left.arguments, right.arguments, strict=True)
            if pair[0] != pair[1] and pair[0].head is not PROOF
        ]
        if not pairs:
            return []
        inner = [EQUAL(*pair) for pair in pairs]
        if all(each.is_free and each.arguments[0].sort and tester.holds(Claim((*known,), each)) for each in inner):
            return [*(deeper for each in inner for deeper in _cancelled(each, known, tester)), target]
    if target.head is AND:
        return conjuncts(target)
    if known and target.head is not FALSE and tester.holds(Claim((*known,), FALSE())):
        return [FALSE()]
    return [target]


def _needed(claim: Claim, tester: Tester) -> tuple[Term, ...] | None:
    """The premises without which the claim fails. None if it fails with them all."""
    if tester.holds(Claim((), claim.conclusion)):
        return ()
    if not claim.premises or not tester.holds(claim):
        return None
    kept = claim.premises
    for premise in sorted(kept, key=lambda each: -each.size):
        fewer = tuple(other for other in kept if other != premise)
        kept = fewer if tester.holds(Claim(fewer, claim.conclusion)) else kept
    return kept


def _generalised(claim: Claim, tester: Tester) -> list[Claim]:
    """The most general form that passes the tests, and the form with only its repeated subterms made variables."""
    if claim.conclusion.head is FALSE and claim.premises:  # An equation or a predicate is of more use to `simp`.
        negated = [each for each in claim.premises if each.head is NOT]
        last = negated[-1] if negated else claim.premises[-1]
        claim = Claim(
            tuple(each for each in claim.premises if each != last), last.arguments[0] if negated else NOT(last)
        )
    if not tester.holds(claim):
        return []
    plain = _with_variables(claim, tester, least=2)
    plain = Claim(_needed(plain, tester) or (), plain.conclusion)
    general = _told_apart(_with_variables(plain, tester, least=1), tester)
    general = _with_variables(Claim(_needed(general, tester) or (), general.conclusion), tester, least=1)
    return [
        each for each in dict.fromkeys(map(_without_definitions, [general, plain])) if not _is_trivial(each.conclusion)
    ]


def _without_definitions(claim: Claim) -> Claim:
    """A premise `x = t` only renames `t`."""
    for premise in claim.premises:
        for one, other in (premise.arguments, premise.arguments[::-1]) if premise.head is EQUAL else ():
            if one.is_variable and one not in other.variables:
                rest = Claim(tuple(each for each in claim.premises if each != premise), claim.conclusion)
                return _without_definitions(rest.replaced({one: other}))
    return claim


def _is_data(term: Term) -> bool:
    return bool(
        term.sort and not term.sort.is_proposition and term.sort.kind not in ("function", "unknown") and term.is_free
    ) and not _is_truth(term)


def _is_trivial(conclusion: Term) -> bool:
    return conclusion.head is EQUAL and conclusion.arguments[0] == conclusion.arguments[1]


def _is_truth(term: Term) -> bool:
    return bool(term.sort and term.sort.kind == "bool" and term.symbol.is_constructor)


def _with_variables(claim: Claim, tester: Tester, least: int) -> Claim:
    """With a variable for each subterm that stands in at least that many places, wherever the claim stays true."""
    tried: set[Term] = set()
    while True:
        counts = Counter(part for part in claim.term.subterms() if not part.is_variable and _is_data(part))
        if not (options := [part for part, count in counts.items() if count >= least and part not in tried]):
            return claim
        tried.add(part := max(options, key=lambda each: each.size))
        assert part.sort
        if tester.holds(general := claim.replaced({part: fresh(part.sort, claim.term)})):
            claim = general


def _told_apart(claim: Claim, tester: Tester) -> Claim:
    """With a new variable in some of the places of a subterm, where they need not hold the same value."""
    for part, count in sorted(Counter(filter(_is_data, claim.term.subterms())).items(), key=lambda pair: -pair[0].size):
        if 3 <= count <= 8 and (part.variables or count < 5):
            assert part.sort
            new = fresh(part.sort, claim.term)
            subsets = (chosen for size in range(2, count) for chosen in combinations(range(count), size))
            for chosen in islice(subsets, MOST_SUBSETS):
                places = iter(range(count))
                parts = [_at_places(term, part, new, chosen, places) for term in (*claim.premises, claim.conclusion)]
                if tester.holds(general := Claim((*parts[:-1],), parts[-1])):
                    return _told_apart(general, tester)
    return claim


def _at_places(term: Term, part: Term, new: Term, chosen: Collection[int], places: Iterator[int]) -> Term:
    if term == part:
        return new if next(places) in chosen else term
    return term if term.head is PROOF else term.mapped(lambda argument: _at_places(argument, part, new, chosen, places))
