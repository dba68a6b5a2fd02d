"""Small changes to the text of one tactic. None needs Lean; Lean says which of them work."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.blocks import Range
from wayfinder.runtime.syntax.lexer import NAME, Lexed

# A tactic, and forms of it that match, unfold or finish more or less than it does.
_VARIANTS = {
    r"using(?!!)": ("using!",),
    r"convert(?!!)": ("convert!",),
    r"convert_to(?!!)": ("convert_to!",),
    r"rw": ("erw", "simp only", "rewrite"),
    r"rwa": ("rw", "erw"),
    r"simp_rw": ("simp only", "erw", "rw"),
    r"simp only": ("simp +instances only", "simp", "rw", "erw"),
    r"simpa only": ("simpa",),
    r"dsimp only": ("dsimp +instances only", "dsimp", "simp only"),
    r"dsimp(?! only)": ("dsimp +instances", "simp"),
    r"simp(?! only)": ("simp +instances", "simp_all", "simp!", "simp +arith", "simp +decide"),
    r"simp_all only": ("simp_all",),
    r"simp_arith": ("simp +arith",),
    r"simpa(?! only)": ("simp", "simp_all"),
    r"exact": ("apply",),
    r"apply": ("exact", "refine"),
    r"rfl": ("with_unfolding_all rfl",),
    r"decide": ("decide +kernel",),
    r"grind only": ("grind",),
    r"grind(?! only)": ("grind +locals", "grind (splits := 40) (gen := 12) (ematch := 12)"),
    r"induction'": ("induction",),
}
_LISTS = re.compile(r"(?<![\w.'])(?:d?simp\w*!?|e?rwa?|rewrite|grind|n?linarith|norm_num|field_simp)\b[^\[\]\n;,]*?\[")
_TAKES_LEMMAS = re.compile(r"(?<![\w.'])(?:d?simp(?:a|_all)?|grind|norm_num)(?: only)?(?![\w'?!])")
_SEARCHES = re.compile(r"(?:grind|aesop|omega|lia|n?linarith)\b")
_GIVES_TERM = re.compile(r"(?:exact|apply|refine|exact_mod_cast|convert!?|simpa\b.*?\susing!?)\s+", re.S)
_WORDS = re.compile(
    r"by|at|with|using!?|only|fun|from|show|have|let|this|then|else|if|match|calc|in|generalizing|exact|apply|refine"
    r"|rwa?|erw|d?simpa?|simp_all|simp_rw|intros?|rintro|obtain|r?cases|induction|constructor|unfold|grind|_"
)
APPLICATIONS = 3  # of a step, the nearest to its error, whose arguments are changed


class Step:
    """A tactic, and the character of it that an error points at, if that is known."""

    def __init__(self, text: str, at: int | None = None) -> None:
        self.text, self.at, self.code = text, at, Lexed(text).code

    def put(self, place: Range, new: str) -> str:
        return self.text[: place[0]] + new + self.text[place[1] :]

    @cached_property
    def names(self) -> list[re.Match[str]]:
        """What it cites, the nearest to the error first."""
        found = [name for name in NAME.finditer(self.code) if name.start() and not _WORDS.fullmatch(name[0])]
        return sorted(found, key=lambda name: self._distance(name.span()))

    @cached_property
    def lists(self) -> list[tuple[int, list[Range]]]:
        """Its lists of lemmas: where each opens, and its items. The nearest to the error is first."""
        openings = [found.end() - 1 for found in _LISTS.finditer(self.code)]
        found = [(at, blocks.items(self.code, at, len(self.code))) for at in openings]
        return sorted(found, key=lambda each: self._distance((each[0], each[1][-1][1] if each[1] else each[0])))

    @property
    def gave_up(self) -> bool:
        """Whether the error is that of a tactic that searches, and not of anything that it was given."""
        return bool(_SEARCHES.match(self.code, self.at or 0))

    @property
    def term(self) -> str | None:
        """The term that it would close the goal with."""
        found = _GIVES_TERM.match(self.code)
        return self.text[found.end() :] if found else None

    def renamed(self, old: str, new: str) -> str:
        """With each use of a name replaced."""
        text = self.text
        for name in sorted(self.names, key=lambda name: -name.start()):
            text = text[: name.start()] + new + text[name.end() :] if name[0] == old else text
        return text

    def variants(self) -> Iterator[str]:
        for pattern, forms in _VARIANTS.items():
            places = [found.span() for found in re.finditer(rf"(?<![\w.']){pattern}(?![\w'?!])", self.code)]
            for form in forms:
                yield from (self.put(place, form) for place in sorted(places, key=self._distance)[:2])
                if len(places) > 1:
                    yield re.sub(rf"(?<![\w.']){pattern}(?![\w'?!])", form, self.text)

    def with_other_arguments(self) -> Iterator[str]:
        """For a lemma whose arguments have changed their order, or become explicit or implicit, or that was turned."""
        for name in self.names[:APPLICATIONS]:
            given = blocks.arguments(self.code, name.end(), len(self.code))
            words = [self.text[start:end] for start, end in given]
            place = name.start(), given[-1][1] if given else name.end()
            for others in _rearranged(words):
                yield self._applied(place, " ".join([name[0], *others]), bool(words))
            whole = f"({self.text[slice(*place)]})" if words else name[0]
            yield from (self.put(place, f"{whole}.{field}") for field in ("symm", "mp", "mpr"))
            stem, _, field = name[0].rpartition(".")
            if field in ("symm", "mp", "mpr"):
                yield self.put(name.span(), stem)
                yield self.put(name.span(), f"{stem}.{'mp' if field == 'mpr' else 'mpr'}")
            else:
                yield from (self.put(name.span(), f"{name[0]}.{field}") for field in ("mp", "mpr") if words)
        for found in re.finditer(r"\.(?:symm|[12])(?![\w'])", self.code):
            yield self.put(found.span(), "")
            yield self.put(found.span(), {".1": ".2", ".2": ".1"}.get(found[0], ""))
        for found in re.finditer(r"\(([\w.']+)(?: _)+\)", self.code):
            yield self.put(found.span(), found[1])

    def with_shorter_lists(self) -> Iterator[str]:
        """With one lemma of a list left out, or turned round."""
        for _, listed in self.lists[:2]:
            for item in sorted(listed, key=self._distance)[:8]:
                index, text = listed.index(item), self.text[slice(*item)]
                if index + 1 < len(listed):
                    yield self.put((item[0], listed[index + 1][0]), "")
                else:
                    yield self.put((listed[index - 1][1] if index else item[0], item[1]), "").replace(" []", "")
                if not self._distance(item):
                    yield self.put(item, text.lstrip("← ") if text.startswith("←") else f"← {text}")

    @property
    def takes_lemmas(self) -> bool:
        return bool(_TAKES_LEMMAS.search(self.code))

    def without_lists(self) -> Iterator[str]:
        """For a `simp only` or a `grind only` whose lemmas the library has since rearranged."""
        for opening, listed in self.lists[:1]:
            if listed and (tactic := re.search(r"(simp\w*|grind)( only)? *\Z", self.code[:opening])):
                yield self.put((tactic.end(1), self.code.find("]", listed[-1][1]) + 1), "")

    def for_other_cases(self, cases: Sequence[str]) -> Iterator[str]:
        """For goals that now have other names or numbers."""
        if found := re.match(r"case +([\w.']+)", self.code):
            yield from (
                self.put(found.span(1), case)
                for case in sorted(cases, key=lambda case: -SequenceMatcher(None, found[1], case).ratio())[:6]
            )

    def with_lemmas(self, lemmas: Iterable[str]) -> Iterator[str]:
        """With one more lemma for the tactic nearest to the error that takes them."""
        tactics = sorted(_TAKES_LEMMAS.finditer(self.code), key=lambda found: self._distance(found.span()))
        listed = next((items for _, items in self.lists if items), None)
        for lemma in lemmas:
            if listed:
                yield self.put((listed[-1][1], listed[-1][1]), f", {lemma}")
            elif tactics:
                yield self.put(tactics[0].span(), f"{tactics[0][0]} [{lemma}]")

    def with_looser_terms(self, closers: Sequence[str]) -> Iterator[str]:
        """For a term that proves nearly what is needed: the tactic's own, or the part of it that the error is in."""
        if (term := self.term) and "?_" not in term:
            yield from (f"{tactic} {term}" for tactic in ("exact", "simpa using", "simpa using!", "exact_mod_cast"))
            yield from (f"{tactic} {term}" for tactic in ("apply", "convert", "convert!"))
        if self.at is None:
            return
        places = blocks.items_around(self.code, 0, len(self.code), self.at)[-1:]
        places += [name.span() for name in self.names[:1] if not self._distance(name.span())]
        for start, end in places:
            bare = self.code[:start].rstrip()[-1:] in "(⟨," and self.code[end:].lstrip()[:1] in ")⟩,"
            for tactic in (f"simpa using {self.text[start:end]}", *closers):
                yield self.put((start, end), f"by {tactic}" if bare else f"(by {tactic})")

    def with_optional_parts(self) -> Iterator[str]:
        """For a tactic after `<;>` or `all_goals` that fails on some of its goals."""
        for found in re.finditer(r"(?:<;>|all_goals|\bwith(?=\s+(?:grind|simp|omega)))\s+(?!try)", self.code):
            yield self.put(found.span(), f"{self.text[slice(*found.span())]}try ")

    def without_later_parts(self) -> Iterator[str]:
        """With one tactic after a `<;>` left out."""
        marks = [found.start() for found in re.finditer(r"\s*<;>", Lexed(self.text).flat)]
        for start, end in pairwise([*marks, len(self.text)]):
            yield self.put((start, end), "")

    def with_other_binders(self) -> Iterator[str]:
        """For a case that now brings in more or fewer variables."""
        for found in re.finditer(
            r"(?:\brename_i|\bnext|\bintro|\b(?:case) +\S+|\| *[\w.']+)((?: +[\w']+)+)", self.code
        ):
            words = found[1].split()
            for others in (["_", *words], words[1:], words[:-1], [*words, "_"], words[2:], ["_", "_", *words], []):
                yield self.put(found.span(1), "".join(f" {word}" for word in others))

    def _applied(self, place: Range, new: str, had_arguments: bool) -> str:
        """A name that is itself an argument needs brackets to be given any."""
        before = self.code[: place[0]].rstrip()
        is_head = had_arguments or re.search(r"(?:[(⟨\[,←▸]|:=|=>|<\||\b(?:exact|apply|refine|using!?|from))\Z", before)
        return self.put(place, new if is_head else f"({new})")

    def _distance(self, place: Range) -> int:
        return 0 if self.at is None else max(place[0] - self.at, self.at - place[1] + 1, 0)


def _rearranged(words: list[str]) -> Iterator[list[str]]:
    count = len(words)
    yield from (words[:index] + words[index + 1 :] for index in range(count))
    yield [word for word in words if word != "_"]
    yield from (words[index:] for index in range(2, count + 1))
    yield from ([*words[:index], "_", *words[index:]] for index in range(count + 1))
    yield from (["_"] * more + words for more in (2, 3))
    yield [*words, ".."]
    for first in range(count):
        for second in range(first + 1, min(count, first + 3)):
            swapped = list(words)
            swapped[first], swapped[second] = words[second], words[first]
            yield swapped
    yield from ([*words[:index], "_", *words[index + 1 :]] for index in range(count))
