"""Terms and claims, as `Terms.lean` gives and takes them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from wayfinder.runtime.lemmas.values import BOOL, PROP, Sort

BOUND = "bound."  # starts the name of a bound variable


@dataclass(eq=False)
class Symbol:
    """A constant with its types and instances filled in, or a connective."""

    key: str
    name: str  # the constant's, in full
    parameters: tuple[Sort | None, ...] = ()  # None for a proof
    result: Sort | None = None  # None for a connective whose arguments decide it
    code: Any = None
    names: Sequence[str] = ()  # of its parameters
    written: str | None = None  # the constant as it can be written at the hole
    own: bool = False  # it is not Lean's own
    is_nearby: bool = False  # it is from this file, or another of its library
    behind: str | None = None  # for notation with an instance of the project's: the equation with its function
    is_definition: bool = False
    is_constructor: bool = False
    is_predicate: bool = False  # an inductive one
    is_recursive: bool = False
    recurses_on: int | None = None
    number: int | None = None  # if it is a numeral
    equations: int = 0  # how many Lean derives for it, once they have been asked for

    def __call__(self, *arguments: "Term") -> "Term":
        return Term(self, arguments)


CONNECTIVES = {
    name: Symbol(name, name, result=PROP) for name in ("true", "false", "not", "and", "or", "implies", "equal")
}
CONNECTIVES |= {"decide": Symbol("decide", "decide", result=BOOL)} | {
    name: Symbol(name, name) for name in ("if", "apply", "proof")
}
TRUE, FALSE = CONNECTIVES["true"], CONNECTIVES["false"]
NOT, AND, OR, IMPLIES, EQUAL, IF, APPLY, PROOF = map(
    CONNECTIVES.__getitem__, ("not", "and", "or", "implies", "equal", "if", "apply", "proof")
)


class Variable(NamedTuple):
    name: str
    sort: Sort


class Binder(NamedTuple):
    kind: str  # "all", "any" or "fun"
    variable: Variable


class Term:
    """A variable, a symbol with its arguments, or a binder with its body."""

    __slots__ = ("_hash", "arguments", "head", "size", "variables")

    def __init__(self, head: Symbol | Variable | Binder, arguments: tuple["Term", ...] = ()) -> None:
        self.head, self.arguments = head, arguments
        self._hash = hash((head, arguments))
        self.size: int = 1
        self.variables: tuple[Term, ...] = (self,) if type(head) is Variable else ()  # the free ones, in order
        for argument in arguments:
            self.size += argument.size if argument.head is not PROOF else 0
            self.variables += tuple(each for each in argument.variables if each not in self.variables)
        if type(head) is Binder:
            self.variables = tuple(each for each in self.variables if each.head != head.variable)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return self is other or (
            type(other) is Term
            and self._hash == other._hash
            and (self.head, self.arguments) == (other.head, other.arguments)
        )

    def __repr__(self) -> str:
        name = f"{self.head.kind} {self.head.variable.name}," if isinstance(self.head, Binder) else self.head.name
        return f"({name} {' '.join(map(repr, self.arguments))})" if self.arguments else name

    @property
    def is_variable(self) -> bool:
        return type(self.head) is Variable

    @property
    def symbol(self) -> Symbol:
        """Its head, or a symbol with no properties if that is a variable or a binder."""
        return self.head if isinstance(self.head, Symbol) else _NONE

    @property
    def name(self) -> str:
        assert isinstance(self.head, Variable)
        return self.head.name

    @property
    def sort(self) -> Sort | None:
        """None for a proof, and for a function that is written out."""
        if isinstance(self.head, Variable):
            return self.head.sort
        if isinstance(self.head, Binder):
            return None if self.head.kind == "fun" else PROP
        if self.head is APPLY:
            return whole.parts[1] if (whole := self.arguments[0].sort) and whole.parts else None
        return self.arguments[1].sort if self.head is IF else self.head.result

    @property
    def kind(self) -> str:
        """Of its sort."""
        return sort.kind if (sort := self.sort) else "unknown"

    @property
    def is_built(self) -> bool:
        """Whether it starts with a constructor, or is a number that does."""
        return self.symbol.is_constructor or (self.symbol.name == "HAdd.hAdd" and bool(self.arguments[1].symbol.number))

    @property
    def is_free(self) -> bool:
        """Whether it has a meaning outside the binders around it."""
        return not any(each.name.startswith(BOUND) for each in self.variables)

    def subterms(self) -> Iterator["Term"]:
        """Itself first. What proofs are about is left out."""
        yield self
        for argument in self.arguments:
            if argument.head is not PROOF:
                yield from argument.subterms()

    def symbols(self) -> set[Symbol]:
        return {each.head for each in self.subterms() if isinstance(each.head, Symbol)}

    def mapped(self, change: Callable[["Term"], "Term"]) -> "Term":
        return Term(self.head, tuple(map(change, self.arguments))) if self.arguments else self

    def replaced(self, values: Mapping["Term", "Term"]) -> "Term":
        """With these subterms replaced, the outermost first."""
        if (value := values.get(self)) is not None:
            return value
        if isinstance(self.head, Binder) and (own := Term(self.head.variable)) in values:
            values = {old: new for old, new in values.items() if old != own}
        return self.mapped(lambda argument: argument.replaced(values))

    def json(self) -> list[Any]:
        if isinstance(self.head, Variable):
            return ["var", self.head.name, self.head.sort.key]
        if isinstance(self.head, Binder):
            return [self.head.kind, self.head.variable.name, self.head.variable.sort.key, self.arguments[0].json()]
        return [self.head.key, *(argument.json() for argument in self.arguments)]


_NONE = Symbol("", "")


def variable(name: str, sort: Sort) -> Term:
    return Term(Variable(name, sort))


def fresh(sort: Sort, *beside: Term) -> Term:
    taken = {each.name for term in beside for each in term.variables}
    return variable(next(name for number in range(len(taken) + 1) if (name := f"new{number}") not in taken), sort)


def bind(kind: str, bound: Term, body: Term) -> Term:
    """A bound variable is named by the binders below it, so that equal terms have equal names."""
    assert bound.sort
    name = f"{BOUND}{_height(body)}"
    return Term(Binder(kind, Variable(name, bound.sort)), (body.replaced({bound: variable(name, bound.sort)}),))


def _height(term: Term) -> int:
    return max(map(_height, term.arguments), default=0) + isinstance(term.head, Binder)


def embeds(small: Term, large: Term) -> bool:
    """Whether `large` is `small` with more symbols around its parts, as the claims of a diverging search are."""
    if small.is_variable:
        return any(each.sort is small.sort for each in large.variables)
    if small.size > large.size:
        return False
    same = small.head == large.head and all(map(embeds, small.arguments, large.arguments))
    return same or any(embeds(small, part) for part in large.arguments)


def conjuncts(term: Term) -> list[Term]:
    return [each for part in term.arguments for each in conjuncts(part)] if term.head is AND else [term]


def conjunction(terms: Iterable[Term]) -> Term:
    first, *rest = [*terms] or [TRUE()]
    return AND(first, conjunction(rest)) if rest else first


@dataclass(frozen=True)
class Claim:
    """For all values of its variables, the premises imply the conclusion."""

    premises: tuple[Term, ...]
    conclusion: Term

    @classmethod
    def of(cls, term: Term, *beside: Term) -> "Claim":
        """With the leading quantifiers opened, to variables that are in none of the terms `beside`."""
        premises: list[Term] = []
        while True:
            if isinstance(term.head, Binder) and term.head.kind == "all":
                new = fresh(term.head.variable.sort, term, *premises, *beside)
                term = term.arguments[0].replaced({Term(term.head.variable): new})
            elif term.head is IMPLIES:
                premises += conjuncts(term.arguments[0])
                term = term.arguments[1]
            else:
                return cls(tuple(premises), term)

    @cached_property
    def term(self) -> Term:
        """With its variables free."""
        term = self.conclusion
        for premise in reversed(self.premises):
            term = IMPLIES(premise, term)
        return term

    @cached_property
    def canonical(self) -> "Claim":
        """The same for claims that differ only in the names of their variables."""
        return self.replaced(numbered([*self.conclusion.variables, *self.term.variables]))

    def replaced(self, values: Mapping[Term, Term]) -> "Claim":
        return Claim(tuple(premise.replaced(values) for premise in self.premises), self.conclusion.replaced(values))

    def __repr__(self) -> str:
        return " → ".join(map(repr, (*self.premises, self.conclusion)))


def numbered(variables: Iterable[Term]) -> dict[Term, Term]:
    """Names each variable by its sort, and by how many of that sort come before it."""
    counts: dict[Sort, int] = {}
    names = {}
    for each in dict.fromkeys(variables):
        assert each.sort
        counts[each.sort] = count = counts.get(each.sort, -1) + 1
        names[each] = variable(f"{each.sort.key}.{count}", each.sort)
    return names


@dataclass(frozen=True)
class Sequent:
    """A goal. A hypothesis that has no term is left out."""

    variables: tuple[Term, ...]
    facts: Mapping[str, Term]  # by their names
    target: Term
    is_whole: bool = True  # no part of it is hidden from its terms

    @cached_property
    def claim(self) -> Claim:
        return Claim(tuple(self.facts.values()), self.target).canonical

    def subterms(self) -> Iterator[Term]:
        return (part for term in (self.target, *self.facts.values()) for part in term.subterms())

    def symbols(self) -> set[Symbol]:
        return {each.head for each in self.subterms() if isinstance(each.head, Symbol)}
