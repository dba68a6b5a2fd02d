"""The inductions and case splits that a goal's calls suggest, read from its terms."""

from collections import Counter
from collections.abc import Iterator

from wayfinder.runtime.lemmas.terms import Sequent, Symbol, Term
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.runtime.moves.move import Kind, Move

READY = 100  # the weight of a split after which a call reduces
INDUCTION, CASES = Kind("claim induction", inducts=True), Kind("claim cases")


def inductions(goal: Sequent, vocabulary: Vocabulary) -> list[Move]:
    """The likeliest first: on a derivation, on a variable that calls take apart, and by a function's principle."""
    calls = _calls(goal)
    scores: dict[str, float] = {}
    for name, fact in goal.facts.items():
        if (
            fact.symbol.is_predicate
            and fact.symbol.own
            and all(each.is_variable for each in _indices(fact, vocabulary))
        ):
            scores[f"induction {name}{_generalising(goal, *fact.variables)}"] = 2.5
    taken_apart: Counter[Term] = Counter()
    for call in calls:
        places = matched_places(call.symbol, vocabulary)
        for place, argument in enumerate(call.arguments):
            if argument in goal.variables and argument.sort and argument.sort.is_recursive:
                main = place == call.symbol.recurses_on
                taken_apart[argument] += 10 if main else 3 if place in places else -1 if call.symbol.own else 0
    for each, count in taken_apart.items():
        if count > 0:
            scores[f"induction {each.name}{_generalising(goal, each)}"] = 1 + count / 20
    for call in calls:
        places = matched_places(call.symbol, vocabulary)
        if call.symbol.written and call.symbol.own and not is_plain(call.symbol, vocabulary):
            whole = all(each in goal.variables for each in call.arguments if each.sort) and len(
                {*call.arguments}
            ) == len(call.arguments)
            indexed = not vocabulary.reduces(call.symbol) and any(each in goal.variables for each in call.arguments)
            if whole or indexed or (places and all(call.arguments[place] in goal.variables for place in places)):
                given = (
                    "".join(f" {each.name if each.is_variable else '_'}" for each in call.arguments)
                    if len(calls) > 1
                    else ""
                )
                score = (2.0 if call.symbol.recurses_on is None else 1.6) - 0.5 * (not whole)
                scores.setdefault(f"fun_induction {call.symbol.written}{given if whole else ''}", score)
    for each in goal.variables:
        if (
            each.sort
            and each.sort.is_recursive
            and any(each in term.variables for term in (goal.target, *goal.facts.values()))
        ):
            scores.setdefault(f"induction {each.name}{_generalising(goal, each)}", 0.5)
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    return [Move(INDUCTION, tactic, rank=rank, evidence=min(1.0, score)) for rank, (tactic, score) in enumerate(ranked)]


def blocking(goal: Sequent, vocabulary: Vocabulary, recursive: bool = True) -> list[Move]:
    """Case splits on variables that keep a call from reducing; unless `recursive`, only where no induction can be."""
    counts: Counter[Term] = Counter()
    for call in _calls(goal, recursive=False):
        # A call that has a constructor in one place already needs just this split to go on.
        places = matched_places(call.symbol, vocabulary)
        ready = any(call.arguments[place].is_built for place in places) or not call.symbol.is_recursive
        for each in {*_blockers(call, vocabulary)} & {*goal.variables}:
            if recursive or (each.sort and not each.sort.is_recursive):
                counts[each] += READY if ready else 1
    ranked = sorted(counts, key=lambda each: (-counts[each], goal.variables.index(each)))
    return [Move(CASES, f"cases {each.name}", evidence=1.0 if counts[each] >= READY else 0.3) for each in ranked[:2]]


def by_cases(goal: Sequent, vocabulary: Vocabulary) -> list[Move]:
    """The cases of each function that does not recurse, where it is applied to variables."""
    calls = [
        call for call in _calls(goal, recursive=False) if not call.symbol.is_recursive and call.symbol.equations > 1
    ]
    whole = [call for call in calls if all(each in goal.variables for each in call.arguments)]
    return [
        Move(CASES, " ".join(["fun_cases", f"{call.symbol.written}", *(each.name for each in call.arguments)]))
        for call in whole[:2]
    ]


def matched_places(symbol: Symbol, vocabulary: Vocabulary) -> set[int]:
    """The arguments that its equations have patterns for."""
    lefts = _left_sides(symbol, vocabulary)
    return {
        place
        for left in lefts
        for place, argument in enumerate(left.arguments)
        if argument.sort and not argument.is_variable
    }


def is_plain(symbol: Symbol, vocabulary: Vocabulary) -> bool:
    """Whether it recurses one constructor at a time on one argument, so that its own principle adds nothing."""
    patterns = (each for left in _left_sides(symbol, vocabulary) for each in left.arguments)
    shallow = all(not inner.arguments for pattern in patterns for inner in pattern.arguments)
    return symbol.recurses_on is not None and shallow and len(matched_places(symbol, vocabulary)) == 1


def _left_sides(symbol: Symbol, vocabulary: Vocabulary) -> list[Term]:
    sides = (
        each
        for equation in vocabulary.equations(symbol)
        for each in (equation.conclusion, *equation.conclusion.arguments[:1])
    )
    return [side for side in sides if side.head is symbol]


def _indices(fact: Term, vocabulary: Vocabulary) -> list[Term]:
    return [fact.arguments[place] for place in matched_places(fact.symbol, vocabulary)]


def _blockers(call: Term, vocabulary: Vocabulary) -> Iterator[Term]:
    """The variables where an equation wants a constructor, or that block the call which stands there."""
    pairs = [
        pair
        for left in _left_sides(call.symbol, vocabulary)
        for pair in zip(left.arguments, call.arguments, strict=True)
    ]
    stuck: dict[Term, None] = {}
    while pairs:
        pattern, term = pairs.pop()
        if pattern.head == term.head:
            pairs += zip(pattern.arguments, term.arguments, strict=True)
        elif not pattern.is_variable:
            stuck[term] = None
    for term in stuck:
        yield from [term] if term.is_variable else _blockers(term, vocabulary) if term.symbol.is_definition else ()


def _calls(goal: Sequent, recursive: bool = True) -> list[Term]:
    parts = (part for term in (goal.target, *goal.facts.values()) for part in term.subterms())
    return [
        *dict.fromkeys(
            part
            for part in parts
            if part.symbol.is_recursive or (part.symbol.own and not recursive and part.symbol.is_definition)
        )
    ]


def _generalising(goal: Sequent, *kept: Term) -> str:
    present = {each for term in (goal.target, *goal.facts.values()) for each in term.variables}
    others = [
        each.name
        for each in goal.variables
        if each in present and each not in kept and each.sort and each.sort.kind != "function"
    ]
    return f" generalizing {' '.join(others)}" if others else ""
