"""Turns goals and premises into the encoder's input. It loads in a millisecond, without torch or transformers."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from wayfinder.errors import WayfinderError
from wayfinder.model.goaltext import GoalText, Hypothesis, Words, parse

VERSION = 1
FILE = "tokens.json"
PRETRAINED_FILE = "tokenizer.json"

VARIABLES = 16
MARKERS = ("<pad>", "<goal>", "<premise>", "<cut>", "<var>", "<h>", "<ih>", "<inst>", "<is>")
RESERVED = (*MARKERS, *(f"<{number}>" for number in range(VARIABLES)))
# A word or symbol outside the vocabulary gets one of these by its hash. That keeps it one token, and the same
# token in a goal and a premise, which is all that can be known of a name never seen.
SPARE_WORDS = range(len(RESERVED), len(RESERVED) + 448)
SPARE_SYMBOLS = range(SPARE_WORDS.stop, SPARE_WORDS.stop + 64)
BYTE_OFFSET, BYTE_END = 3, 1  # as in ByT5

_SAME_AS = {"ℕ": "Nat", "ℤ": "Int", "ℚ": "Rat", "ℝ": "Rat", "↦": "=>", "->": "→", "λ": "fun"}
_BOUND = re.compile(r"_?[a-zα-ωA-Z]s?[\d₀-₉'_✝⁰¹²³⁴-⁹]*")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^_✝]")


@lru_cache(maxsize=1 << 14)
def _parts(word: str) -> Words:
    """`getElem?_map` is get, elem, ?, map."""
    word = _SAME_AS.get(word, word)
    if word == ".":
        return ()
    return tuple(part.lower() for part in _PART.findall(word)) if word[0].isalnum() else (word,)


def _marker(hypothesis: Hypothesis) -> str:
    if not hypothesis.names or hypothesis.names[0].startswith("inst"):
        return "<inst>"
    if hypothesis.names[0].startswith("ih") or "_ih" in hypothesis.names[0]:
        return "<ih>"
    return "<h>" if hypothesis.is_proof else "<var>"


def pieces(text: str, limit: int) -> list[str]:
    """The target, then the hypotheses from the last, so that a cut loses the least. Variables are numbered."""
    goal = parse(text)
    numbers: dict[str, str] = {}

    def spell(words: Iterable[str]) -> Iterator[str]:
        for word in words:
            if word in goal.locals or _BOUND.fullmatch(word):
                yield numbers.setdefault(word, f"<{len(numbers) % VARIABLES}>")
            else:
                yield from _parts(word)

    found = ["<goal>"] if "⊢" in text else ["<premise>", *spell(goal.name), "<is>"]
    room = limit * 2 // 3 if goal.hypotheses else limit - len(found)
    found += _shortened(list(spell(goal.target)), max(room, 2))
    for hypothesis in reversed(goal.hypotheses):
        if len(found) >= limit:
            break
        marker = _marker(hypothesis)
        names = hypothesis.names if marker == "<var>" else ()
        found += [marker, *islice(spell((*names, *hypothesis.type)), limit // 3)]
    return found[:limit]


def _shortened(target: list[str], room: int) -> list[str]:
    """A long target keeps its two ends, where the heads of its sides and its conclusion are."""
    if len(target) <= room:
        return target
    return [*target[: (room - 1) // 2], "<cut>", *target[-(room // 2) :]]


def _reordered(goal: GoalText) -> str:
    """The order of `pieces`, as text for a tokenizer that is not ours."""
    context = (" ".join((*each.names, ":", *each.type)) for each in reversed(goal.hypotheses))
    line = " ; ".join([" ".join((*goal.name, "⊢", *goal.target)), *context])
    return line.replace(" . ", ".").replace("( ", "(").replace(" )", ")")


class Tokenizer:
    """By `parts` of names, by `bytes`, or by a `pretrained` model's own `tokenizers.Tokenizer`."""

    def __init__(
        self,
        kind: Literal["parts", "bytes", "pretrained"],
        max_tokens: int,
        vocabulary: Sequence[str] = (),
        pretrained: Any = None,
    ) -> None:
        self.kind = kind
        self.max_tokens = max_tokens
        self.vocabulary = tuple(vocabulary)  # the commonest first; ids follow the spare ones
        self.pretrained = pretrained
        self._ids = {piece: number for number, piece in enumerate(RESERVED)}
        self._ids |= {piece: number for number, piece in enumerate(vocabulary, SPARE_SYMBOLS.stop)}
        if pretrained:
            pretrained.no_padding()
            pretrained.enable_truncation(max_tokens)

    @classmethod
    def fit(cls, texts: Mapping[str, Iterable[str]], size: int, max_tokens: int) -> "Tokenizer":
        """Learns the pieces that are spread over the modules. The rest teach the model to meet unknown ones."""
        spread = Counter(
            piece for module in texts.values() for piece in {p for text in module for p in pieces(text, max_tokens)}
        )
        least = min(3, len(texts))
        known = [piece for piece, modules in spread.items() if modules >= least and piece not in RESERVED]
        return cls("parts", max_tokens, sorted(known, key=lambda piece: (-spread[piece], piece))[:size])

    def __len__(self) -> int:
        if self.kind == "pretrained":
            return self.pretrained.get_vocab_size()
        return 256 + BYTE_OFFSET if self.kind == "bytes" else SPARE_SYMBOLS.stop + len(self.vocabulary)

    def encode(self, text: str) -> list[int]:
        """A goal, or a premise (any text without `⊢`), which gets half the room."""
        limit = self.max_tokens if "⊢" in text else self.max_tokens // 2
        if self.kind == "parts":
            return [self._ids.get(piece) or _spare(piece) for piece in pieces(text, limit)]
        line = _reordered(parse(text))
        if self.kind == "bytes":
            return [byte + BYTE_OFFSET for byte in line.encode()[: limit - 1]] + [BYTE_END]
        return self.pretrained.encode(line).ids[:limit]

    def save(self, folder: Path) -> None:
        stored = {"version": VERSION, "kind": self.kind, "max_tokens": self.max_tokens, "vocabulary": self.vocabulary}
        (folder / FILE).write_text(json.dumps(stored, ensure_ascii=False), encoding="utf-8")
        if self.pretrained:
            self.pretrained.save(str(folder / PRETRAINED_FILE))

    @classmethod
    def load(cls, folder: Path) -> "Tokenizer":
        stored = read_versioned(folder / FILE, VERSION)
        if stored["kind"] != "pretrained":
            return cls(**stored)
        try:
            import tokenizers
        except ImportError:
            raise WayfinderError(f"The model in {folder} has its own tokenizer.", "pip install tokenizers") from None
        return cls(**stored, pretrained=tokenizers.Tokenizer.from_file(str(folder / PRETRAINED_FILE)))


def spares_for(piece: str) -> range:
    return SPARE_WORDS if piece[0].isalnum() else SPARE_SYMBOLS


def _spare(piece: str) -> int:
    spares = spares_for(piece)
    return spares[zlib.crc32(piece.encode()) % len(spares)]


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    """One of a model's JSON files, without its version."""
    remedy = "Name a folder that this version of `wayfinder train` or `wayfinder export` wrote."
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise WayfinderError(f"Cannot read {path}: {error}", remedy) from None
    if not isinstance(stored, dict) or stored.pop("version", None) != version:
        raise WayfinderError(f"{path} is not in version {version} of its format.", remedy)
    return stored
