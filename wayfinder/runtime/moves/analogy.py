"""Proofs by analogy: whole proofs and single steps of similar theorems, with names carried across."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from wayfinder.runtime.moves.move import Kind, Move, parse_move
from wayfinder.runtime.moves.neighbours import Analogue, is_variable, name_parts
from wayfinder.runtime.moves.situation import Situation, Surroundings
from wayfinder.runtime.moves.theorems import Script, Theorem, script_of, theorems_of
from wayfinder.runtime.project.files import find_module
from wayfinder.runtime.syntax.forbidden import forbidden
from wayfinder.runtime.syntax.lexer import NAME

MODELS = 12  # theorems whose proofs are adapted for one hole
STEPS = 40  # borrowed for each goal
WHOLE, FIRST, STEP, LOOSE, WITH_SIMP, WITH_GRIND = (
    Kind(f"analogy {name}", borrowed=True) for name in ("whole", "first", "step", "loose", "simp", "grind")
)
NEXT = Kind("analogy next", borrowed=True, continues=True)


def borrowed(here: Situation) -> Iterator[Move]:
    analogies = _analogies(here.surroundings)
    if not here.made_by:
        yield from analogies.whole
    elif here.made_by.kind.introduces:
        yield from (replace(move, evidence=move.evidence / 2) for move in analogies.whole)
    yield from analogies.steps
    yield from analogies.lemmas(bool(here.names.facts))


@lru_cache(maxsize=1)
def _analogies(surroundings: Surroundings) -> "Analogies":
    """From the file's own theorems, and from the sources of the most similar imported ones."""
    file, root, neighbours, premises = (
        surroundings.file,
        surroundings.root,
        surroundings.neighbours(),
        surroundings.premises(),
    )
    own = neighbours.own(root.hole)
    analogues = neighbours.like(own, MODELS)
    for similar in premises.similar(root, MODELS):
        if similar.module != file.module and (path := find_module(similar.module, file.source_path)):
            short = similar.full_name.rpartition(".")[2]
            named = [theorem for theorem in theorems_of(path) if theorem.name.rpartition(".")[2] == short]
            if theorem := min(named, key=lambda theorem: abs(theorem.lines.start - similar.line), default=None):
                analogues.append(Analogue(theorem, neighbours.likeness(own, theorem), similar.full_name))
    return Analogies(own, analogues, lambda names: set(premises.known(root, names)))


class Analogies:
    """The moves that similar theorems suggest for one hole. `known` says which names resolve there."""

    def __init__(
        self, own: Theorem, analogues: Sequence[Analogue], known: Callable[[Sequence[str]], Collection[str]]
    ) -> None:
        self._own = own
        ranked = sorted(analogues, key=lambda analogue: -analogue.likeness)
        self._analogues = [analogue for analogue in ranked if analogue.theorem.is_fit][:MODELS]
        self._options = [_renamings(analogue, own) for analogue in self._analogues]
        self._known = known(sorted({name for options in self._options for names in options.values() for name in names}))

    @cached_property
    def _proofs(self) -> list[tuple[str, float]]:
        """Each analogue's proof with its names carried across, then with only its variables renamed."""
        found: dict[str, float] = {}
        for analogue, options in zip(self._analogues, self._options, strict=True):
            for boldly, share in ((True, 1.0), (False, 0.7)):
                proof = _carry(analogue.theorem, self._own, options, self._known, boldly)
                found.setdefault(proof, analogue.likeness * share)
        return sorted(((proof, likeness) for proof, likeness in found.items() if proof), key=lambda pair: -pair[1])

    @cached_property
    def whole(self) -> list[Move]:
        """For the hole's own goal: each proof at once, and each from its first step on."""
        moves = []
        for rank, (proof, likeness) in enumerate(self._proofs):
            script = script_of(proof)
            if script and script.then:
                moves.append(Move(WHOLE, proof, finishing=True, rank=rank, evidence=likeness))
            if script:
                moves += _variants(_move(FIRST, script, likeness, rank))
        return moves

    @cached_property
    def steps(self) -> list[Move]:
        """For any goal: the steps of those proofs, and of the proof that the hole is in, the most used first."""
        weights: defaultdict[str, float] = defaultdict(float)
        likest: dict[str, tuple[Script, float]] = {}
        for proof, likeness in [(self._own.proof, 0.8), *self._proofs]:
            for script in first.steps() if (first := script_of(proof)) else ():
                if not forbidden(script.tactic):
                    likest.setdefault(script.tactic, (script, likeness))
                    weights[script.tactic] += likeness**2
        ranked = enumerate(sorted(weights, key=lambda tactic: -weights[tactic])[:STEPS])
        return [move for rank, tactic in ranked for move in _variants(_move(STEP, *likest[tactic], rank))]

    def lemmas(self, has_facts: bool) -> Iterator[Move]:
        """The closers, with the lemmas that the likest proofs cite."""
        cited: list[str] = []
        for rank, (analogue, options) in enumerate(zip(self._analogues[:4], self._options, strict=False)):
            names = (next((name for name in names if name in self._known), "") for names in options.values())
            own = tuple(dict.fromkeys(name for name in names if not _TACTIC_WORD.fullmatch(name)))
            cited += own
            for listed in dict.fromkeys([own, tuple(dict.fromkeys(cited))] if own else []):
                yield Move(WITH_SIMP, "simp", ("*",) * has_facts + listed, rank=rank, evidence=analogue.likeness)
                yield Move(WITH_GRIND, "grind", listed, finishing=True, rank=rank, evidence=analogue.likeness)


# Words of tactics and patterns that are also the names of constants.
_TACTIC_WORD = re.compile(
    "trivial|absurd|some|none|true|false|cons|succ|zero|left|right|symm|trans|congr|funext|decide|propext|refl|subst"
    "|cast|intro|this|.{0,3}"
)


def _move(kind: Kind, script: Script, likeness: float, rank: int = 0) -> Move:
    then = tuple(_move(NEXT, after, likeness) for after in script.then if not forbidden(after.tactic))
    return replace(parse_move(kind, script.tactic), rank=rank, evidence=likeness, then=then)


def _variants(move: Move) -> Iterator[Move]:
    """A borrowed step, and a more forgiving form of it."""
    yield move
    if move.tactic in ("simp only", "rw", "simp_rw", "rwa") and not move.location:
        yield replace(move, kind=LOOSE, tactic="simp")
    elif move.tactic.startswith("exact ") and "\n" not in move.tactic:
        yield replace(move, kind=LOOSE, tactic=f"simpa using {move.tactic[6:]}", finishing=True)


def _differences(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """The words that stand in each other's place in two sequences."""
    pairs: Counter[tuple[str, str]] = Counter()
    for change, a, a_end, b, b_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if change == "equal" or (change == "replace" and a_end - a == b_end - b):
            pairs.update(zip(old[a:a_end], new[b:b_end], strict=True))
    best: dict[str, str] = {}
    for (before, after), _ in pairs.most_common():
        best.setdefault(before, after)
    return {a: b for a, b in best.items() if a != b and NAME.fullmatch(a) and NAME.fullmatch(b)}


def _changes(theorem: Theorem, own: Theorem) -> dict[str, str]:
    """How the parts of names differ between an analogue and the theorem being proved."""
    changes = _differences(theorem.words, own.words) | _differences(name_parts(theorem.name), name_parts(own.name))
    changes = {before: after for before, after in changes.items() if not is_variable(before)}
    for before, after in list(changes.items()):  # `toInt8` for `toInt16` also means `Int8` for `Int16`
        changes |= _differences(*(re.findall(r"[A-Z]?[^A-Z]+", word) for word in (before, after))) | {before: after}
    return {after: before for before, after in changes.items()} | changes


def _renamings(analogue: Analogue, own: Theorem) -> dict[str, list[str]]:
    """For each name in an analogue's proof, what it might be called here, the boldest guess first."""
    changes = _changes(analogue.theorem, own)
    anywhere = re.compile("|".join(map(re.escape, sorted(changes, key=len, reverse=True))) or "(?!)")
    namespace, _, last = analogue.full_name.rpartition(".")
    options = {}
    for name in analogue.theorem.cites:
        if name in _variables(analogue.theorem) or name.partition(".")[0] in _variables(analogue.theorem):
            continue
        guesses = [_swap(name, changes), anywhere.sub(lambda found: changes[found[0]], name)]
        # `Array.foo` is proved from `List.foo`, so `Vector.foo` may follow from `Array.foo`.
        lifted = [analogue.full_name] if last and name.endswith(f".{last}") else []
        lifted += [f"{namespace}.{name.rpartition('.')[2]}"] if namespace and "." in name else []
        inside = [f"{namespace}.{name}"] if namespace else []
        options[name] = list(dict.fromkeys([*lifted, *(guess for guess in guesses if guess != name), name, *inside]))
    return options


def _swap(name: str, changes: Mapping[str, str]) -> str:
    return re.sub(r"[^._]+", lambda found: changes.get(found[0], found[0]), name)


def _variables(theorem: Theorem) -> list[str]:
    """The names that a statement binds, in order."""
    return [name for names in re.findall(r"[({⦃]([^:(){}]+):", theorem.statement) for name in names.split()]


def _carry(
    theorem: Theorem, own: Theorem, options: Mapping[str, list[str]], known: Collection[str], boldly: bool
) -> str:
    changes = _changes(theorem, own) if boldly else {}
    theirs, ours = _variables(theorem), _variables(own)
    variables = {a: b for a, b in _differences(theorem.words, own.words).items() if a in theirs or is_variable(a)}
    spare = [name for name in ours if name not in theirs and name not in variables.values()]
    for name in theirs:
        if name not in ours and name not in variables:
            variables[name] = next((other for other in spare if other[0] == name[0]), name)

    def carried(found: re.Match[str]) -> str:
        name = found[0]
        first, dot, fields = name.partition(".")
        if first in variables or name not in options:
            return variables.get(first, first) + dot + _swap(fields, changes)
        guesses = options[name] if boldly else options[name][options[name].index(name) :]
        if choice := next((guess for guess in guesses if guess in known), None):
            return choice
        return _swap(name, changes) if dot or found.string[found.start() - 1] == "." else name

    return NAME.sub(carried, theorem.proof)
