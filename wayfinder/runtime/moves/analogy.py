"""Proofs by analogy: whole proofs and single steps of similar theorems, with names carried across."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.moves.move import Move, parse_move
from wayfinder.runtime.moves.theorems import Script, Theorem, script_of, theorems_in
from wayfinder.runtime.search.syntax import NAME

MODELS = 12  # theorems whose proofs are adapted for one hole
STEPS = 40  # borrowed for each goal
# What may never be written into a file, or would only repeat the search.
_UNFIT = re.compile(
    r"(?<![\w.'])(sorry|admit|stop|hint|set_option|native_decide|run_tac|by_elab)(?![\w'])|\+(native|suggestions)"
    r"|(?<![\w.])(apply|exact|try|rw|d?simp|simp_all|simpa|grind|aesop)\?|∎"
)


@dataclass(frozen=True)
class Analogue:
    theorem: Theorem
    likeness: float  # from 0 to 1
    full_name: str = ""  # if it is in another module


class Neighbours:
    """The theorems of the file being proved."""

    def __init__(self, text: str) -> None:
        self._theorems = theorems_in(text)
        counts = Counter(word for theorem in self._theorems for word in _bag(theorem.name, theorem.words))
        self._rarity = {word: math.log(1 + len(self._theorems) / count) for word, count in counts.items()}

    def own(self, hole: Hole) -> Theorem:
        """The theorem that the hole is in, or its goal in place of one."""
        inside = next((theorem for theorem in self._theorems if hole.start.line in theorem.lines), None)
        return inside or Theorem("", range(hole.start.line, hole.start.line + 1), hole.goal, "", "")

    def like(self, own: Theorem) -> list[Analogue]:
        found = []
        for theorem in self._theorems:
            if not _UNFIT.search(theorem.body):
                nearness = 1 / (1 + abs(theorem.lines.start - own.lines.start) / 8)
                found.append(Analogue(theorem, self.likeness(own, theorem) + 0.25 * nearness))
        return sorted(found, key=lambda analogue: -analogue.likeness)[:MODELS]

    def likeness(self, own: Theorem, other: Theorem) -> float:
        """By the words of their names and statements, the rare ones most; at most 0.75, which nearness adds to."""
        ours, theirs = _bag(own.name, own.words), _bag(other.name, other.words)
        shared, either = (
            math.fsum(self._rarity.get(word, 2.0) for word in bag) for bag in (ours & theirs, ours | theirs)
        )
        return 0.75 * shared / (either or 1)


@lru_cache(maxsize=4096)
def _bag(name: str, words: tuple[str, ...]) -> frozenset[str]:
    return frozenset([*(f"_{part}" for part in _parts(name)), *(word for word in words if not _is_variable(word))])


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[._]", name) if part]


def _is_variable(word: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d][s'\d₀-₉]*|h\w{1,2}'?", word))


class Analogies:
    """The moves that similar theorems suggest for one hole. `known` says which names resolve there."""

    def __init__(
        self, own: Theorem, analogues: Sequence[Analogue], known: Callable[[Sequence[str]], Collection[str]]
    ) -> None:
        self._own = own
        ranked = sorted(analogues, key=lambda analogue: -analogue.likeness)
        self._analogues = [analogue for analogue in ranked if not _UNFIT.search(analogue.theorem.body)][:MODELS]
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
                moves.append(Move("analogy whole", proof, finishing=True, rank=rank, evidence=likeness))
            if script:
                moves += _variants(_move("analogy first", script, likeness, rank))
        return moves

    @cached_property
    def steps(self) -> list[Move]:
        """For any goal: the steps of those proofs, and of the proof that the hole is in, the most used first."""
        weights: defaultdict[str, float] = defaultdict(float)
        likest: dict[str, tuple[Script, float]] = {}
        for proof, likeness in [(self._own.proof, 0.8), *self._proofs]:
            for script in first.steps() if (first := script_of(proof)) else ():
                if not _UNFIT.search(script.tactic):
                    likest.setdefault(script.tactic, (script, likeness))
                    weights[script.tactic] += likeness**2
        ranked = enumerate(sorted(weights, key=lambda tactic: -weights[tactic])[:STEPS])
        return [move for rank, tactic in ranked for move in _variants(_move("analogy step", *likest[tactic], rank))]

    def lemmas(self, has_facts: bool) -> Iterator[Move]:
        """The closers, with the lemmas that the likest proofs cite."""
        cited: list[str] = []
        for rank, (analogue, options) in enumerate(zip(self._analogues[:4], self._options, strict=False)):
            names = (next((name for name in names if name in self._known), "") for names in options.values())
            own = tuple(dict.fromkeys(name for name in names if not _TACTIC_WORD.fullmatch(name)))
            cited += own
            for listed in dict.fromkeys([own, tuple(dict.fromkeys(cited))] if own else []):
                yield Move("analogy simp", "simp", ("*",) * has_facts + listed, rank=rank, evidence=analogue.likeness)
                yield Move("analogy grind", "grind", listed, finishing=True, rank=rank, evidence=analogue.likeness)


# Words of tactics and patterns that are also the names of constants.
_TACTIC_WORD = re.compile(
    "trivial|absurd|some|none|true|false|cons|succ|zero|left|right|symm|trans|congr|funext|decide|propext|refl|subst"
    "|cast|intro|this|.{0,3}"
)


def _move(kind: str, script: Script, likeness: float, rank: int = 0) -> Move:
    then = tuple(_move("analogy next", after, likeness) for after in script.then if not _UNFIT.search(after.tactic))
    return replace(parse_move(kind, script.tactic), rank=rank, evidence=likeness, then=then)


def _variants(move: Move) -> Iterator[Move]:
    """A borrowed step, and a more forgiving form of it."""
    yield move
    if move.tactic in ("simp only", "rw", "simp_rw", "rwa") and not move.location:
        yield replace(move, kind="analogy loose", tactic="simp")
    elif move.tactic.startswith("exact ") and "\n" not in move.tactic:
        yield replace(move, kind="analogy loose", tactic=f"simpa using {move.tactic[6:]}", finishing=True)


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
    changes = _differences(theorem.words, own.words) | _differences(_parts(theorem.name), _parts(own.name))
    changes = {before: after for before, after in changes.items() if not _is_variable(before)}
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
    variables = {a: b for a, b in _differences(theorem.words, own.words).items() if a in theirs or _is_variable(a)}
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
