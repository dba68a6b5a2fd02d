"""The steps that lemma discovery may take on a goal, each with its cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from wayfinder.runtime.lean.backend import Local, State
from wayfinder.runtime.lemmas.loops.reading import BUILT_IN, calls, is_general, is_loop
from wayfinder.runtime.lemmas.terms import Sequent, Symbol, Term
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.lemmas.values import PROP
from wayfinder.runtime.moves import idioms, loop_rules
from wayfinder.runtime.moves.indices import at_indices, sets_grind_off
from wayfinder.runtime.moves.inductions import blocking, by_cases, inductions
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.moves.term_facts import sorting, with_facts
from wayfinder.runtime.moves.tested import for_any_input, true_side
from wayfinder.runtime.search.book import Book
from wayfinder.runtime.search.claims import Lemma, Obligation

NAMING, TIDYING, RESTATING = Kind("claim naming"), Kind("claim tidying"), Kind("claim show")
UNFOLDING, SIMPLIFYING = Kind("claim unfolding"), Kind("claim simp")
CLOSING, SPLITTING = Kind("claim closer"), Kind("claim split")
QUICK, GRINDING = 0.15, 0.1  # seconds for a step, and for the first try of `grind`
MOST_SPLITS = 8
THOROUGH = "grind (splits := 24) (gen := 12) (ematch := 8)"
CONDITIONALS = {"ite", "dite", "cond", "match"}
PERMUTING = {"List.Perm", "List.isPerm"}
BEYOND_SIMP = CONDITIONALS | {"Nat", "Int", "And", "Or", "Iff", "Not", "False"}


class Option(NamedTuple):
    move: Move
    cost: float = 0.0
    lemmas: tuple[Lemma, ...] = ()
    forced: bool = False  # it loses nothing, so that no other is tried once it has worked
    seconds: float = QUICK
    key: object = None  # it is tried again only when this changes


class Options:
    def __init__(self, tester: Tester, book: Book) -> None:
        self._tester, self._vocabulary, self._book = tester, tester.vocabulary, book
        self.hints: tuple[str, ...] = ()  # theorems and definitions that the closers get on a second try
        self.outer = 0  # how many locals the hole has, which the proof of a lemma leaves alone
        self.predicates: tuple[str, ...] = ()  # the project's inductive ones
        self.of_program = False  # the hole says that a program meets a specification
        self._texts: dict[tuple[Obligation, Term], str] = {}

    def open(self, state: State, reach: Sequence[Symbol]) -> None:
        self.outer = len(state.goals[0].locals)
        self.predicates = _written([each for each in reach if each.is_predicate and each.own and each.written])
        self.of_program = any(map(self._is_of_program, reach))

    def _is_of_program(self, symbol: Symbol) -> bool:
        specifies = symbol.is_nearby and symbol.is_definition and not symbol.is_recursive and symbol.result is PROP
        computes = is_loop(symbol, self._vocabulary) and all(
            not sort or sort.kind != "inductive" for sort in symbol.parameters
        )
        return (
            specifies or computes or symbol.name.startswith(idioms.OF_PROGRAMS) or not self._vocabulary.reduces(symbol)
        )

    def sequent(self, goal: Obligation) -> Sequent | None:
        if not goal.is_read:
            goal.sequent, goal.is_read = self._vocabulary.sequent(goal.state, goal.whole), True
        return goal.sequent

    def names(self, goal: Obligation) -> Names:
        shown = goal.state.goals[0]
        return Names(shown if goal.whole else replace(shown, locals=shown.locals[self.outer :]), self._book.taken)

    def opening(self, goal: Obligation) -> Option | None:
        """Gives every local a name, and brings the target's variables into the context."""
        shown, names = goal.state.goals[0], self.names(goal)
        if naming := names.naming_all():
            return Option(Move(NAMING, naming), forced=True)
        if shown.head == "∀":
            return Option(Move(TIDYING, f"intro {' '.join(names.fresh(*shown.binders))}"), forced=True)
        if shown.annotated and goal.may_induct:
            return Option(Move(RESTATING, f"show {shown.target}"), forced=True)
        return None

    def of(self, goal: Obligation) -> Iterator[Option]:
        """Those that cost nothing come in the order in which they are tried."""
        opening = self.opening(goal)
        if opening and opening.move.kind == NAMING and (goal.script or goal.in_loop):
            yield opening
        if goal.in_loop:
            yield from (Option(move, forced=True) for move in loop_rules.going_on(self.sequent(goal), goal.hypotheses))
        yield from (Option(move, forced=True, seconds=6 * QUICK) for move in goal.script)
        if not goal.script:
            yield from self._before_reading(goal, opening)
            sequent = self.sequent(goal)
            touching = self._book.touching(sequent)
            if sequent and self.of_program and not goal.may_induct and sets_grind_off(sequent):
                yield from self._apart(goal, sequent, self._grind(goal, sequent, touching))
            yield from self._simplifying(goal, sequent, touching)
            yield from self._once_simplified(goal, sequent, self._grind(goal, sequent, touching), touching)

    def _apart(self, goal: Obligation, sequent: Sequent, grind: Option) -> Iterator[Option]:
        """Takes the target apart until its indices show, before any `grind` can lose its way."""
        if (head := goal.state.goals[0].head) in ("And", "Iff"):
            yield Option(Move(SPLITTING, "constructor"), forced=True)
        elif head == "Or":
            yield Option(Move(TIDYING, "refine Classical.or_iff_not_imp_left.2 ?_"), forced=True)
        elif head == "ite":
            yield Option(Move(SPLITTING, "split"), forced=True)
        yield from self._at_indices(goal, sequent, grind)

    def _before_reading(self, goal: Obligation, opening: Option | None) -> Iterator[Option]:
        """Many goals close before it is worth asking for their terms."""
        shown, names = goal.state.goals[0], self.names(goal)
        if opening and names.facts:
            yield opening
        if goal.simplified_with is None and not goal.may_induct and not self.of_program:
            yield self.simp(goal, self._book.for_simp)
        if opening:
            yield opening
        if any(fact.type == shown.target for fact in names.facts):
            yield Option(Move(CLOSING, "assumption", finishing=True))
        for fact in names.facts:
            yield from self._tidying(goal, fact, names)

    def _once_simplified(
        self, goal: Obligation, sequent: Sequent | None, grind: Option, touching: frozenset[Lemma]
    ) -> Iterator[Option]:
        shown, names = goal.state.goals[0], self.names(goal)
        plain = bool(sequent and self.of_program) and self._is_plain(goal)
        looping = bool(sequent and goal.may_induct and self._has_loop(goal, sequent))
        late, several = not goal.may_induct or plain, self.of_program and shown.head == "And"
        if self.of_program and goal.may_induct and "match" in shown.symbols and sequent and not sequent.is_whole:
            yield Option(Move(SPLITTING, "split"), forced=True)  # Nothing else can look inside it.
        if several and not looping and (goal.is_slow or not late):
            # Each conjunct of a specification gets its own means. They are taken together later, if that fails.
            yield Option(Move(SPLITTING, "constructor"), forced=late)
        # On a bare equation `grind` seldom does more than `simp` did, and it takes ten times as long.
        bare = all(fact.name in goal.hypotheses for fact in names.facts) and BEYOND_SIMP.isdisjoint(shown.symbols)
        for option in (self.simp(goal, self._book.for_simp), grind) if self.hints else ():
            move = replace(option.move, premises=tuple(dict.fromkeys((*option.move.premises, *self.hints))))
            yield option._replace(move=move, seconds=2 * option.seconds, key=(option.key, touching, self.hints))
        waits = looping or bool(sequent and self.of_program and sets_grind_off(sequent))
        yield grind._replace(cost=1.0 if waits else 0.6 if bare and all(each.for_simp for each in touching) else 0.0)
        if sequent and self.of_program and goal.may_induct:
            yield from (Option(move, 0.1) for move in true_side(sequent, self._tester))
        if goal.splits < MOST_SPLITS:
            yield from self._splits(goal, names.facts, late)
        if sequent and goal.may_induct:
            extra = 1.5 * plain + 0.8 * looping + 1.5 * several  # Idioms and invariants are tried first.
            for option in self._inductions(sequent):
                yield option._replace(cost=option.cost + extra * option.move.kind.inducts)
        elif sequent and goal.splits < MOST_SPLITS:
            yield from self._unblocking(goal, sequent)
        if sequent and goal.splits < MOST_SPLITS and not looping:
            for move in sorting(sequent, partial(self._argument, goal), names.fresh):
                yield Option(move, 0.1, seconds=3 * QUICK)
            yield from (Option(move, cost, seconds=3 * QUICK) for cost, move in idioms.steps(shown, sequent, names))
        yield from self._grinding_harder(goal, sequent, grind, late)

    def _grinding_harder(
        self, goal: Obligation, sequent: Sequent | None, grind: Option, late: bool
    ) -> Iterator[Option]:
        move, seconds = grind.move, grind.seconds
        for rank, each in enumerate(self._at_indices(goal, sequent, grind) if sequent and late else ()):
            yield each._replace(cost=0.1 + 0.5 * rank)
        for facts in with_facts(sequent, partial(self._argument, goal), move.premises) if sequent else ():
            yield grind._replace(move=facts, cost=0.3, seconds=3 * seconds)
        reach = self._vocabulary.reach(sequent.symbols()) if sequent and late else ()
        # `grind` unfolds these a few times and stops, where `simp` would not.
        if endless := _written([each for each in reach if not self._vocabulary.reduces(each) and each.written]):
            yield grind._replace(
                move=replace(move, premises=move.premises + endless), cost=0.2, key=(grind.key, endless)
            )
        if goal.is_slow and sequent and self.of_program and idioms.is_linear(sequent):
            yield grind._replace(move=replace(move, tactic="grind -ring"), cost=0.9, seconds=3 * seconds)
        for cost, times in ((1.6 if self.of_program else 4.0, 4), (5.0, 16)) if goal.is_slow else ():
            yield grind._replace(cost=cost, seconds=times * seconds)
        if self.of_program and late:
            yield grind._replace(move=replace(move, tactic=THOROUGH), cost=2.6, seconds=4 * seconds)

    def _at_indices(self, goal: Obligation, sequent: Sequent, grind: Option) -> Iterator[Option]:
        for move in at_indices(sequent, partial(self._argument, goal), grind.move.premises) if self.of_program else ():
            yield grind._replace(move=move, seconds=5 * grind.seconds)

    def _argument(self, goal: Obligation, term: Term) -> str:
        if (goal, term) not in self._texts:
            taken = {*self._book.taken, *(each.name for each in goal.state.goals[0].locals)}
            text = next(self._vocabulary.texts(term, [], taken, goal.state), "_")
            self._texts[goal, term] = text if text.isidentifier() or text.isdecimal() else f"({' '.join(text.split())})"
        return self._texts[goal, term]

    def closing(self, goal: Obligation, lemma: Lemma) -> list[Option]:
        """The ways to close the goal with the lemma assumed."""
        rules = tuple(each for each in self._book.for_simp if each is not lemma)
        options = [
            Option(Move(CLOSING, f"apply {lemma.name} <;> assumption", finishing=True), lemmas=(lemma,)),
            self.simp(goal, (*rules, lemma))._replace(key=lemma),
            Option(Move(CLOSING, "grind", finishing=True), lemmas=(lemma,), seconds=GRINDING, key=lemma),
            self.simp(goal, (lemma,), only=True)._replace(key=lemma),
        ]
        return [option for option in options if lemma.for_simp or not option.move.premises]

    def simp(self, goal: Obligation, rules: tuple[Lemma, ...], only: bool = False) -> Option:
        """Every rule is named, since what `*` stands for would be in another order in the finished proof."""
        facts = tuple(fact.name for fact in self.names(goal).facts)
        listed = (*(() if only else _written(self._reducing(goal))), *facts, *(lemma.name for lemma in rules))
        return Option(Move(CLOSING, "simp only" if only else "simp", listed, finishing=True), lemmas=rules)

    def hides_loop(self, symbol: Symbol) -> bool:
        return any(
            each.name in BUILT_IN or is_loop(each, self._vocabulary) for each in self._vocabulary.reach([symbol])
        )

    def _is_plain(self, goal: Obligation) -> bool:
        """Whether it has neither a loop nor a recursion of the project's."""
        assert goal.sequent
        recursive = any(
            each.is_nearby and (each.is_recursive or each.is_predicate)
            for each in self._vocabulary.reach(goal.sequent.symbols())
        )
        return not recursive and not self._has_loop(goal, goal.sequent)

    def _has_loop(self, goal: Obligation, sequent: Sequent) -> bool:
        """Whether the goal starts a loop at particular values, so that it needs an invariant."""
        return self.of_program and not all(map(is_general, calls(sequent, goal.hypotheses, self._vocabulary)))

    def _reducing(self, goal: Obligation) -> list[Symbol]:
        """The definitions that `simp` and `grind` are given, as far as the goal is known to need them."""
        reach = (
            {each.written for each in self._vocabulary.reach(goal.sequent.symbols())}
            if goal.sequent and goal.sequent.is_whole
            else None
        )
        return [
            each
            for each in goal.definitions
            if self._vocabulary.reduces(each) and (reach is None or each.written in reach)
        ]

    def _tidying(self, goal: Obligation, fact: Local, names: Names) -> Iterator[Option]:
        if fact.defines:
            yield Option(Move(TIDYING, f"subst {fact.name}"), forced=True)
        if fact.head in ("And", "Exists") and fact.name not in goal.hypotheses:
            parts = names.fresh("h" if fact.head == "And" else "w", "h")
            yield Option(Move(TIDYING, f"obtain ⟨{', '.join(parts)}⟩ := {fact.name}"), forced=True)

    def _simplifying(self, goal: Obligation, sequent: Sequent | None, touching: frozenset[Lemma]) -> Iterator[Option]:
        shown, facts, rules = goal.state.goals[0], self.names(goal).facts, self._book.for_simp
        location = f" at {' '.join(fact.name for fact in facts)} ⊢" if facts else ""
        unfolded = self._reducing(goal)
        if behind := sorted(each.behind for each in (sequent.symbols() if sequent else ()) if each.behind):
            yield Option(
                Move(TIDYING, "simp only", tuple(f"show {each} by intros; rfl" for each in behind), location),
                forced=True,
            )
        if self.of_program and sequent:
            for move in idioms.preparing(shown, sequent, self.names(goal)):
                yield Option(move, forced=True, seconds=3 * QUICK)
            if goal.may_induct:
                forgetting = for_any_input(sequent, self._tester, partial(self._argument, goal), self.names(goal))
                yield from (Option(move, forced=True) for move in forgetting)
        if self.of_program and goal.simplified_with is None and sequent:
            # What a specification says as it was written is often easier for `grind` than what `simp` makes of it.
            yield from (
                Option(move, forced=True, seconds=6 * QUICK) for move in self._unfoldings(goal, sequent, location)
            )
            risky = not goal.may_induct and sets_grind_off(sequent)
            if (
                goal.is_raw
                and not risky
                and not (goal.may_induct and not self._is_plain(goal))
                and "List.take" not in shown.symbols
            ):
                yield self._grind(goal, sequent, touching)
        if goal.simplified_with is None or any(lemma.for_simp for lemma in touching - goal.simplified_with):
            # A loop is not unrolled before its invariant has been sought.
            loops = (
                {each.symbol for each in calls(sequent, (), self._vocabulary)}
                if sequent and goal.may_induct and self._has_loop(goal, sequent)
                else ()
            )
            listed = (
                *_equations([each for each in unfolded if each not in loops]),
                *(idioms.for_simp(shown) if self.of_program or not PERMUTING.isdisjoint(shown.symbols) else ()),
                *(lemma.name for lemma in rules),
            )
            tactic = "simp +zetaDelta" if any(each.value for each in shown.locals) else "simp"
            seconds = QUICK * (1 + 3 * self.of_program)
            yield Option(Move(SIMPLIFYING, tactic, listed, location), 0.0, rules, True, seconds, touching)
        if any(fact.type != "True" for fact in facts) and goal.simplified_with is not None:
            yield self.simp(goal, rules)._replace(key=touching)

    def _unfoldings(self, goal: Obligation, sequent: Sequent, location: str) -> Iterator[Move]:
        """Of the definitions that only name a specification, or wrap a computation."""
        plain = (each for each in goal.definitions if not each.is_recursive)
        wrappers = [each for each in plain if each.equations < 2 or each.result is PROP or self.hides_loop(each)]
        if sequent.symbols().isdisjoint(wrappers):
            return
        # `simp` leaves the instance of a `decide` folded, and then neither it nor `generalize` can work there.
        if any(each.key == "decide" for each in self._vocabulary.reach(sequent.symbols())):
            lines = []
            for place, term in (*((f" at {name}", fact) for name, fact in sequent.facts.items()), ("", sequent.target)):
                if inner_first := [part.symbol for part in term.subterms() if part.symbol in wrappers][::-1]:
                    lines.append(f"unfold {' '.join(dict.fromkeys(_written(inner_first)))}{place}")
            yield Move(UNFOLDING, "\n".join(lines))
        yield Move(UNFOLDING, "simp only", _written(wrappers), location)

    def _grind(self, goal: Obligation, sequent: Sequent | None, touching: frozenset[Lemma]) -> Option:
        unfolded = _written(self._reducing(goal))
        move = Move(
            CLOSING, "grind", (*unfolded, *self.predicates, *idioms.for_grind(goal.state.goals[0])), finishing=True
        )
        return Option(
            move, 0.0, self._book.relevant(sequent), seconds=GRINDING * (1 + 1.5 * self.of_program), key=touching
        )

    def _splits(self, goal: Obligation, facts: Sequence[Local], late: bool) -> Iterator[Option]:
        """It is `late` when no induction is to come, which an early split would weaken."""
        shown = goal.state.goals[0]
        if not CONDITIONALS.isdisjoint(shown.symbols):
            # A `match` comes from unfolding a call, and splitting it can go on without end.
            forced = late and "match" not in shown.symbols
            yield Option(Move(SPLITTING, "split"), 0.3 * (not forced) if late else 0.5, forced=forced)
        if shown.head == "And":
            yield Option(Move(SPLITTING, "constructor"), 0.0 if late else 0.5, forced=late)
        for fact in facts:
            if not CONDITIONALS.isdisjoint(fact.symbols) and fact.head != "∀":
                yield Option(Move(SPLITTING, f"split at {fact.name}"), 0.5, forced="ForInStep" in fact.symbols)
            elif fact.head == "Or":
                yield Option(Move(SPLITTING, f"rcases {fact.name} with {fact.name} | {fact.name}"), 0.5, forced=late)
        if shown.head == "Iff":
            yield Option(Move(SPLITTING, "constructor"), 0.6 if self.of_program else 2.0)

    def _inductions(self, goal: Sequent) -> Iterator[Option]:
        for rank, move in enumerate(by_cases(goal, self._vocabulary)):
            yield Option(move, 0.3 + 0.5 * rank)
        for move in blocking(goal, self._vocabulary, recursive=False)[:1]:
            yield Option(replace(move, kind=SPLITTING), 0.2)
        for move in inductions(goal, self._vocabulary)[:4]:
            yield Option(move, 0.5 * move.rank + 2 * (1 - move.evidence), seconds=4 * QUICK)

    def _unblocking(self, goal: Obligation, sequent: Sequent) -> Iterator[Option]:
        for rank, move in enumerate(blocking(sequent, self._vocabulary)):
            yield Option(
                move, 0.4 * rank + (0.3 if move.evidence == 1 else 1.5) + (self.of_program and self._is_plain(goal))
            )
        for name, fact in sequent.facts.items():
            built = not all(each.is_variable for each in fact.arguments)
            if fact.symbol.is_predicate and fact.symbol.own and built and name not in goal.hypotheses:
                yield Option(Move(SPLITTING, f"cases {name}"), 0.5)
        for symbol in sorted(sequent.symbols(), key=lambda symbol: symbol.key):
            if symbol.own and symbol.written and symbol.is_definition:
                overlaps = any(each.premises for each in self._vocabulary.equations(symbol))
                if overlaps or not self._vocabulary.reduces(symbol):
                    yield Option(Move(SPLITTING, f"unfold {symbol.written}"), 1.0 if symbol.is_recursive else 0.3)


def _written(definitions: Sequence[Symbol]) -> tuple[str, ...]:
    return tuple(each.written or "" for each in definitions)


def _equations(definitions: Sequence[Symbol]) -> Iterator[str]:
    """Given its name, `simp` would also unfold a call that no equation fits, and leave a `match` that no lemma does."""
    for each in definitions:
        yield from (
            [f"{each.written}.eq_{at + 1}" for at in range(each.equations)]
            if each.equations > 1
            else [f"{each.written}"]
        )
