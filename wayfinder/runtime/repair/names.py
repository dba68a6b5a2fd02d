"""What to write in place of a name that is gone, deprecated, or no longer fits."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from wayfinder.runtime.lean.backend import Backend, State

_DEPRECATED = re.compile(r"`([^`\s]+)` has been deprecated(?:: [Uu]se `([^`\s]+)` instead)?")
NAMESAKES = 40  # that Lean is asked to spell, and to match with the goal
ASKING = 3.0  # seconds at most for a question


def deprecated_name(warning: str) -> str | None:
    found = _DEPRECATED.match(warning)
    return found[1] if found else None


def successor(backend: Backend, state: State | None, warning: str) -> str | None:
    """The full name that a deprecation points to: from Lean's data where the backend has them, or else its words."""
    if not (found := _DEPRECATED.match(warning)):
        return None
    answer = backend.ask(state, "successors", ASKING, names=[found[1]]) if state else None
    return (answer and answer[0]) or found[2]


def spellings(written: str, old: str, new: str) -> list[str]:
    """Ways to write the full name `new` where `old` was `written`, perhaps as a field of a term."""
    parts, old_last, new_parts = written.split("."), old.rpartition(".")[2], new.split(".")
    if old_last not in parts:
        return []
    at = parts.index(old_last)
    fields = parts[at + 1 :]
    found = [[*parts[:at], new_parts[-1]], *(new_parts[start:] for start in reversed(range(len(new_parts))))]
    if old.rpartition(".")[0] != new.rpartition(".")[0]:  # In another namespace, the short forms may mean other things.
        found.insert(0, new_parts)
    return [each for each in dict.fromkeys(".".join([*form, *fields]) for form in found) if each != written]


def likeness(old: str, new: str) -> float:
    """From 0 to about 1, by words and by letters. The namespace counts a little."""
    (old_space, _, old_last), (new_space, _, new_last) = old.rpartition("."), new.rpartition(".")
    ours, theirs = set(_words(old_last)), set(_words(new_last))
    shared = len(ours & theirs) / max(len(ours | theirs), 1)
    space = 0.15 * (new_space == old_space or (bool(old_space) and new_space.endswith(f".{old_space}")))
    return 0.35 * shared + 0.5 * SequenceMatcher(None, old_last, new_last).ratio() + space


def namesakes(backend: Backend, state: State, name: str, others: Iterable[str] = ()) -> list[str]:
    """Names like this one, as they are written at the state, the likeliest first.

    `others` are full names that suit the goal. One that Lean can match with the goal counts for more, as they do.
    """
    suited = set(others)
    words = name.rpartition(".")[2].split("_")
    bare = [word.rstrip("'₀₁₂!?") for word in words]
    known = {*suited, *(backend.ask(state, "namesakes", ASKING, names=bare) or ())}
    if bare != words:
        known.update(backend.ask(state, "namesakes", ASKING, names=words) or ())
    goal = state.goals[0]
    spaces = {part for symbol in (*goal.symbols, *(local.head or "" for local in goal.locals)) for part in _up(symbol)}
    spaces.update(_up(state.hole.declaration or ""))

    def score(other: str) -> float:
        return likeness(name, other) + 0.1 * (other in suited) + 0.1 * (other.rpartition(".")[0] in {"", *spaces})

    best = sorted(known - {state.hole.declaration}, key=lambda other: (-score(other), other))[:NAMESAKES]
    fits: Sequence[dict | None] = backend.ask(state, "fit", ASKING, names=best) or [{"name": each} for each in best]
    scored = [
        (score(other) + 0.15 * bool(fit.get("fits") or fit.get("rewrites")), fit["name"])
        for other, fit in zip(best, fits, strict=True)
        if fit
    ]
    return [written for _, written in sorted(scored, key=lambda each: -each[0]) if written != name]


def suggestions(backend: Backend, state: State, name: str) -> tuple[str, ...]:
    """A few names that are close enough to an unknown one to be worth a mention."""
    return tuple(other for other in namesakes(backend, state, name)[:3] if likeness(name, other) > 0.5)


def _words(part: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", part)]


def _up(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]
