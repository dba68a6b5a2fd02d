"""Records guessed from text, for where Lean cannot be asked: a printed goal, or a source file."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate

import numpy as np

from wayfinder.model import goaltext
from wayfinder.proofnet import anchors
from wayfinder.proofnet.anchors import HYPOTHESIS, LEFT, LEFT_HEAD, RELATION, RIGHT, TYPING, Record
from wayfinder.proofnet.network import Network
from wayfinder.runtime.syntax.lexer import NAME, THEOREMS
from wayfinder.runtime.syntax.outline import Command, Outline

SYMBOLS = {symbol: constant for constant, (symbol, _) in reversed(anchors.NOTATION.items())}
SYMBOLS |= {"ℕ": "Nat", "ℤ": "Int", "ℚ": "Rat", "ℝ": "Real", "∉": "Membership.mem"}
SYMBOLS |= {"true": "Bool.true", "false": "Bool.false", "some": "Option.some", "none": "Option.none"}
# Operators whose first implicit argument is the type that they work on.
TYPED = frozenset("+-*/%^≤<≥>∣") | {"++"}
TOKEN = re.compile(rf"\.?{NAME.pattern}|\[\]|{goaltext.WORD.pattern}")


def namespaces_of(name: str | None) -> list[str]:
    """`["A.B.", "A.", ""]` for `A.B.c`."""
    return [*accumulate((f"{part}." for part in (name or "").split(".")[:-1]), initial="")][::-1]


class Guesser:
    """Resolves names against the library and against all that it has read."""

    def __init__(self, library: Network) -> None:
        self._library = library
        self._declared: set[str] = set()
        self._known: dict[str, bool] = {}

    def resolve(self, written: str, namespaces: Sequence[str]) -> str | None:
        return next((space + written for space in namespaces if self._exists(space + written)), None)

    def goal(self, text: str, theorem: str | None) -> Record:
        context, _, target = text.partition("⊢")
        lines = [line.partition(" :")[2] for line in re.split(r"\n(?=\S)", context)]
        return self._statement(lines, target.partition("\n\n")[0], theorem, goaltext.parse(text).locals)

    def source(self, outline: Outline) -> Iterator[tuple[Command, Record]]:
        """The theorems and definitions of a file, in order."""
        line, counted = 1, 0
        for command in outline.commands:
            if not command.name or "unsafe" in outline.code[command.modifiers : command.signature].split():
                continue
            line, counted = line + outline.code.count("\n", counted, command.signature), command.signature
            self._declared.add(command.name)
            if command.keyword in THEOREMS:
                record = self._theorem(outline, command, command.name)
            elif command.keyword in ("def", "abbrev"):
                record = Record(
                    constants={command.name: LEFT | LEFT_HEAD}, pairs={}, hypotheses=0, equation=False, definition=True
                )
            else:
                continue
            simp = bool(re.search(r"\bsimp\b", outline.code[command.modifiers : command.signature]))
            yield command, {**record, "name": command.name, "line": line, "simp": simp}

    def _theorem(self, outline: Outline, command: Command, name: str) -> Record:
        signature = outline.code[command.signature : command.body]
        colon = next((at for at, mark in goaltext.outermost(signature) if mark == ":"), 0)
        binders = re.findall(r"[({⦃]([^:(){}]*):((?:[^(){}]|\([^()]*\))*)", signature[:colon])
        bound = {local for names, _ in binders for local in names.split()}
        record = self._statement([kind for _, kind in binders], signature[colon + 1 :], name, bound)
        words = NAME.findall(outline.code[command.body : command.end])
        cited = (self.resolve(word, namespaces_of(name)) for word in words if word not in anchors.TACTICS)
        return {**record, "words": words, "cited": [*dict.fromkeys(each for each in cited if each and each != name)]}

    def _statement(self, context: Sequence[str], target: str, name: str | None, bound: Container[str]) -> Record:
        words = tuple(TOKEN.findall(target))
        relation, at = goaltext.connective(words)
        equation = relation in ("=", "↔")
        parts = [(words[:at], LEFT), (words[at + 1 :], RIGHT)] if equation else [(words, LEFT)]
        for local in (tuple(TOKEN.findall(line)) for line in context):
            parts.append((local, HYPOTHESIS if goaltext.Hypothesis((), local).is_proof else TYPING))
        spaces = namespaces_of(name)
        heads = [SYMBOLS.get(part[0], part[0]) for part, place in parts if place == TYPING and part]
        types = [*dict.fromkeys(kind for head in heads if (kind := self.resolve(head, spaces)))]
        constants = {SYMBOLS[relation]: RELATION} if relation in SYMBOLS else {}
        pairs: dict[str, int] = {}
        for part, place in parts:
            for word in part:
                for constant in self._constants(word, bound, [*spaces, *(f"{kind}." for kind in types)]):
                    constants[constant] = constants.get(constant, 0) | place
                    for pair in (f"{constant} 0 {kind}" for kind in types if word in TYPED):
                        pairs[pair] = pairs.get(pair, 0) | place
        hypotheses = sum(place == HYPOTHESIS for _, place in parts)
        return Record(constants=constants, pairs=pairs, hypotheses=hypotheses, equation=equation)

    def _constants(self, word: str, bound: Container[str], spaces: Sequence[str]) -> list[str]:
        if word in SYMBOLS:
            return [SYMBOLS[word]]
        head, *fields = word.split(".")
        if head and head not in bound and (whole := self.resolve(word, spaces)):
            return [whole]
        # `xs.reverse.length`: each field belongs to one of the types at hand.
        return [constant for field in fields if (constant := self.resolve(field, spaces))]

    def _exists(self, name: str) -> bool:
        if name not in self._known:
            key = np.array([anchors.key_of(name)], np.uint32)
            self._known[name] = self._library.count("constants", key)[0] > 0 or self._library.find(key)[0] >= 0
        return name in self._declared or self._known[name]
