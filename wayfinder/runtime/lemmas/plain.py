"""Turns live terms into the plain form of `model/theory.py`, and back."""

from collections.abc import Collection

from wayfinder.model.theory import BINDERS, PlainGoal, PlainSort, PlainSymbol, Theory, Tree
from wayfinder.runtime.lemmas.terms import CONNECTIVES, Binder, Claim, Sequent, Symbol, Term, Variable, bind, variable
from wayfinder.runtime.lemmas.values import BOOL, PROP, Sort
from wayfinder.runtime.lemmas.vocabulary import Vocabulary

MOST_DEFINED = 120  # symbols whose equations are asked for

Numbers = dict[Variable, int]  # for the variables of terms that belong together; it grows as they are met


class Plain:
    """Sorts, symbols and variables are numbered as they are met, so that no name has a say."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._sorts: dict[Sort, int] = {PROP: 0, BOOL: 1}
        self._symbols: dict[Symbol, int] = {}

    def term(self, term: Term, numbers: Numbers) -> Tree:
        head = term.head
        if isinstance(head, Variable):
            return "var", numbers.setdefault(head, len(numbers)), self._sort(head.sort)
        if isinstance(head, Binder):
            return head.kind, *self.term(Term(head.variable), numbers)[1:], self.term(term.arguments[0], numbers)
        first = head.key if head.key in CONNECTIVES else self._symbols.setdefault(head, len(self._symbols))
        return first, *(self.term(each, numbers) for each in term.arguments)

    def live(self, term: Tree, numbers: Numbers) -> Term:
        """The reverse of `term`. A variable that `numbers` lacks gets a new name."""
        head = term[0]
        if head == "var":
            sort = [*self._sorts][term[2]]
            known = (Term(each) for each, number in numbers.items() if (number, each.sort) == (term[1], sort))
            return next(known, variable(f"new.{term[1]}", sort))
        if head in BINDERS:
            return bind(head, self.live(("var", *term[1:3]), numbers), self.live(term[3], numbers))
        symbol = [*self._symbols][head] if isinstance(head, int) else CONNECTIVES[head]
        return symbol(*(self.live(each, numbers) for each in term[1:]))

    def claim(self, claim: Claim) -> Tree:
        return self.term(claim.term, {})

    def goal(self, goal: Sequent, hypotheses: Collection[str], numbers: Numbers) -> PlainGoal:
        """`hypotheses` names the facts that are induction hypotheses."""
        return PlainGoal(
            tuple(self.term(each, numbers) for each in goal.variables),
            tuple(self.term(each, numbers) for each in goal.facts.values()),
            tuple(at for at, name in enumerate(goal.facts) if name in hypotheses),
            self.term(goal.target, numbers),
        )

    def theory(self) -> Theory:
        """Of the terms so far, and of the equations of their symbols."""
        symbols: list[PlainSymbol] = []
        while len(symbols) < len(self._symbols):
            symbols += map(self._symbol, [*self._symbols][len(symbols) :])
        sorts: list[PlainSort] = []
        while len(sorts) < len(self._sorts):
            sorts += map(self._described, [*self._sorts][len(sorts) :])
        return Theory((*sorts,), (*symbols,))

    def _sort(self, sort: Sort) -> int:
        return self._sorts.setdefault(sort, len(self._sorts))

    def _described(self, sort: Sort) -> PlainSort:
        fields = tuple(tuple(self._sort(each) if each else None for each in fields) for fields in sort.constructors)
        return PlainSort(sort.kind, tuple(map(self._sort, sort.parts)), fields)

    def _symbol(self, symbol: Symbol) -> PlainSymbol:
        assert symbol.result
        roles = {
            "constructor": symbol.is_constructor,
            "predicate": symbol.is_predicate,
            "recursive": symbol.is_recursive,
            "definition": symbol.is_definition,
            "other": True,
        }
        defined = (symbol.own or symbol.behind or symbol.is_recursive) and self._symbols[symbol] < MOST_DEFINED
        return PlainSymbol(
            None if symbol.own and symbol.name not in ("match", "term") else symbol.name,
            next(role for role, has in roles.items() if has),
            tuple(self._sort(each) if each else None for each in symbol.parameters),
            self._sort(symbol.result),
            symbol.number,
            symbol.recurses_on,
            tuple(map(self.claim, self._vocabulary.equations(symbol) if defined else ())),
        )
