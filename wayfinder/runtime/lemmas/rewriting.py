"""Rewriting on terms. It guesses what `simp` will do with a claim, so that Lean is asked only about the promising."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from wayfinder.runtime.lemmas.terms import EQUAL, IF, PROOF, Binder, Claim, Term

STEPS = 200  # after which rewriting is taken to loop


class Rule(NamedTuple):
    left: Term
    right: Term
    fixed: frozenset[Term] = frozenset()  # variables that stand only for themselves

    @property
    def is_permutation(self) -> bool:
        return (
            match(self.left, self.right, self.fixed) is not None
            and match(self.right, self.left, self.fixed) is not None
        )

    @property
    def is_usable(self) -> bool:
        """Whether the left side determines the right, and does not come back inside it."""
        if self.left.is_variable or not {*self.right.variables} <= {*self.left.variables, *self.fixed}:
            return False
        return self.is_permutation or not any(
            match(self.left, part, self.fixed) is not None for part in self.right.subterms()
        )


class Loops(Exception):
    """Rewriting does not end."""


def match(pattern: Term, term: Term, fixed: frozenset[Term] = frozenset()) -> dict[Term, Term] | None:
    values: dict[Term, Term] = {}
    pairs = [(pattern, term)]
    while pairs:
        pattern, term = pairs.pop()
        if pattern.is_variable and pattern not in fixed and pattern.is_free:
            if pattern.sort is not term.sort or values.setdefault(pattern, term) != term:
                return None
        elif pattern.head != term.head:
            return None
        elif pattern.head is not PROOF:
            pairs += zip(pattern.arguments, term.arguments, strict=True)
    return values


def sides(claim: Claim) -> tuple[Term, Term] | None:
    return (claim.conclusion.arguments[0], claim.conclusion.arguments[1]) if claim.conclusion.head is EQUAL else None


def rules_of(claims: Iterable[Claim], fixed: Iterable[Term] = ()) -> list[Rule]:
    """The unconditional equations, from left to right."""
    rules = (Rule(*pair, frozenset(fixed)) for claim in claims if not claim.premises and (pair := sides(claim)))
    return [rule for rule in rules if not rule.left.is_variable]


class Rewriter:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = defaultdict(list)
        for rule in rules:
            self._rules[rule.left.head].append((rule, rule.is_permutation))
        self._normal: dict[Term, Term] = {}
        self._steps = 0

    def normal(self, term: Term) -> Term:
        self._steps = 0
        try:
            return self._normalised(term)
        except RecursionError:
            raise Loops from None

    def leaves(self, term: Term) -> bool:
        """Whether no rule changes it."""
        try:
            return self.normal(term) == term
        except Loops:
            return False

    def _normalised(self, term: Term) -> Term:
        if (found := self._normal.get(term)) is not None:
            return found
        found = term if isinstance(term.head, Binder) else term.mapped(self._normalised)
        if found.head is IF and found.arguments[1] == found.arguments[2]:
            found = found.arguments[1]
        for rule, permutes in self._rules.get(found.head, ()):
            if (values := match(rule.left, found, rule.fixed)) is not None:
                new = rule.right.replaced(values)
                if not permutes or _order(new) < _order(found):
                    if (steps := self._steps + 1) > STEPS or new.size > STEPS:
                        raise Loops
                    self._steps = steps
                    found = self._normalised(new)
                    break
        self._normal[term] = found
        return found


def _order(term: Term) -> tuple:
    return term.size, repr(term)


def difference(left: Term, right: Term) -> int:
    """The size of the parts in which two terms differ."""
    if left == right:
        return 0
    if left.head == right.head and left.arguments:
        return sum(map(difference, left.arguments, right.arguments))
    return left.size + right.size
