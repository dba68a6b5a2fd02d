"""The lemmas of one hole: their names and texts, which are proved, and which of those a goal can use."""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress

from wayfinder.runtime.lean.backend import Backend, State
from wayfinder.runtime.lemmas.rewriting import Loops, Rewriter, Rule, match, rules_of, sides
from wayfinder.runtime.lemmas.terms import EQUAL, NOT, Claim, Sequent, Symbol, Term
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.search.claims import Lemma, Obligation

STATING = 0.6  # seconds for Lean to read a claim
_WORDS = {"not": "not", "LE.le": "le", "LT.lt": "lt", "Membership.mem": "mem", "HAppend.hAppend": "append"}
_WORDS |= {"HAdd.hAdd": "add", "HSub.hSub": "sub", "HMul.hMul": "mul", "HDiv.hDiv": "div", "HPow.hPow": "pow"}


class Book:
    def __init__(self, backend: Backend, tester: Tester) -> None:
        self._backend, self._tester, self._vocabulary = backend, tester, tester.vocabulary
        self.lemmas: dict[Claim, Lemma] = {}
        self.proved: list[Lemma] = []
        self.equations: list[Rule] = []  # of the definitions
        self.taken: set[str] = set()  # no new name may hide a local of the hole or a function

    def open(self, state: State, reach: Sequence[Symbol]) -> None:
        """The lemmas will be stated at this goal, which is about these symbols."""
        self._state = state
        defined = [each for each in reach if (each.is_recursive or each.own) and self._vocabulary.reduces(each)]
        self.equations = rules_of(claim for each in defined for claim in self._vocabulary.equations(each))
        self.taken = {*(each.name for each in state.goals[0].locals), *(each.written or "" for each in reach)}

    @property
    def rules(self) -> list[Rule]:
        """What `simp` is given."""
        return [*self.equations, *(lemma.rule for lemma in self.proved if lemma.rule)]

    @property
    def for_simp(self) -> tuple[Lemma, ...]:
        return tuple(lemma for lemma in self.proved if lemma.for_simp)

    def lemma(self, claim: Claim) -> Lemma:
        claim = _oriented(claim).canonical
        return self.lemmas.setdefault(claim, Lemma(claim))

    def state(self, lemma: Lemma, name: str = "") -> bool:
        """Has Lean read the claim, the first time that it is needed."""
        if lemma.text is None:
            lemma.text = ""
            if not self._tester.survives(lemma.claim):
                lemma.refuted = True
                return False
            lemma.name = name or _name(lemma.claim, self.taken | {other.name for other in self.lemmas.values()})
            for text in self._vocabulary.statements(lemma.claim, self.taken):
                outcome = self._backend.run(self._state, f"have {lemma.name} : {text} := ?_", STATING, quiet=True)
                if len(outcome.states) == 2:
                    unfolded = definitions(self._vocabulary.reach(lemma.claim.term.symbols()))
                    lemma.text, lemma.goal = text, Obligation(outcome.states[1], False, unfolded)
                    break
            self._orient(lemma)
        return bool(lemma.text)

    def printed(self, claim: Claim) -> str | None:
        return next(self._vocabulary.statements(claim, self.taken), None)

    def add(self, lemma: Lemma) -> None:
        if lemma.is_proved and lemma not in self.proved:
            self._orient(lemma)
            self.proved.append(lemma)

    def is_known(self, claim: Claim) -> bool:
        """Whether rewriting with what Lean has already proves it."""
        if claim.premises or not (pair := sides(claim)):
            return False
        rewriter = Rewriter(self.rules)
        with suppress(Loops):
            return rewriter.normal(pair[0]) == rewriter.normal(pair[1])
        return False

    def touching(self, goal: Sequent | None) -> frozenset[Lemma]:
        """The proved lemmas that a part of the goal is an instance of."""
        parts = [*goal.subterms()] if goal and self.proved else []
        pairs = ((lemma, trigger) for lemma in self.proved for trigger in _triggers(lemma.claim))
        return frozenset(
            lemma
            for lemma, trigger in pairs
            if any(part.head == trigger.head and match(trigger, part) is not None for part in parts)
        )

    def relevant(self, goal: Sequent | None) -> tuple[Lemma, ...]:
        """The proved lemmas that are about the goal's functions, or about those that these unfold to."""
        reach = {*self._vocabulary.reach(goal.symbols())} if goal and self.proved else set()
        return tuple(lemma for lemma in self.proved if any(functions(part) <= reach for part in _triggers(lemma.claim)))

    def _orient(self, lemma: Lemma) -> None:
        """Decides whether `simp` may have the lemma: not if it would loop with the others."""
        claim, lemma.rule, lemma.for_simp = lemma.claim, None, False
        pair = sides(claim)
        left = pair[0] if pair else claim.conclusion
        if not {*claim.term.variables} <= {*left.variables} or left.is_variable or (pair and not Rule(*pair).is_usable):
            return
        with suppress(Loops):
            Rewriter([*self.rules, *rules_of([claim])]).normal(left)
            recurs = pair and any(match(left, part) is not None for each in claim.premises for part in each.subterms())
            grows = any(
                each.head == claim.conclusion.head != EQUAL and each.size >= left.size for each in claim.premises
            )
            lemma.for_simp = not (recurs or grows)
            lemma.rule = Rule(*pair) if pair and not claim.premises else None


def functions(term: Term) -> set[Symbol]:
    return {symbol for symbol in term.symbols() if symbol.is_definition or symbol.is_predicate}


def definitions(symbols: Iterable[Symbol]) -> tuple[Symbol, ...]:
    """The project's own, each once."""
    return tuple({each.written: each for each in symbols if each.own and each.is_definition and each.written}.values())


def flipped(claim: Claim) -> Claim:
    return Claim(claim.premises, EQUAL(*pair[::-1])) if (pair := sides(claim)) else claim


def _triggers(claim: Claim) -> list[Term]:
    """The parts of a claim that a goal may hold."""
    parts = [claim.conclusion, *claim.premises]
    while opened := [part for part in parts if part.head in (EQUAL, NOT)]:
        parts = [part for part in parts if part not in opened] + [inner for part in opened for inner in part.arguments]
    return [part for part in parts if functions(part)] or [claim.conclusion]


def _oriented(claim: Claim) -> Claim:
    """An equation that reads as a rule from left to right, if either way does."""
    if not (pair := sides(claim)) or not Rule(*pair[::-1]).is_usable:
        return claim
    builds = pair[0].symbol.is_constructor and not pair[1].symbol.is_constructor
    return flipped(claim) if builds or not Rule(*pair).is_usable else claim


def _name(claim: Claim, taken: set[str]) -> str:
    """As Lean's libraries name their lemmas: by the functions on the left, and then `of` and those of the premises."""
    pair = sides(claim)
    words = _words(pair[0] if pair else claim.conclusion)[:3]
    given = [word for premise in claim.premises for word in _words(premise)[:1]][:2]
    if pair and not given and Rule(*pair).is_permutation:
        words = [*words[:1], "comm"]
    elif pair and words[:1] == words[1:2] == _words(pair[1])[1:2] and len(claim.term.variables) == 3:
        words = [*words[:1], "assoc"]
    elif given:
        words = [*(words or ["false"]), "of", *given]
    elif len(words) < 2:
        words = [*words, *(["eq", *_words(pair[1])[:1]] if pair else ["holds"])]
    stem = "_".join(words)
    return next(
        name for number in itertools.count() if (name := stem + (f"_{number + 1}" if number else "")) not in taken
    )


def _words(term: Term) -> list[str]:
    """For its functions, relations and constructors, the outermost first."""
    words = []
    for symbol in (part.symbol for part in term.subterms()):
        builds = symbol.is_constructor and symbol.number is None and symbol.result and symbol.result.kind != "bool"
        if symbol.name in _WORDS:
            words.append(_WORDS[symbol.name])
        elif symbol.is_definition or symbol.is_predicate or builds:
            words.append(symbol.name.rpartition(".")[2].strip("_'?!"))
    return [word for word in words if word.isidentifier()]
