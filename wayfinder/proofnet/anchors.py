"""Anchors: the labels by which a declaration is found. Each is a 32-bit key with the places where it stands."""

import re
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NotRequired, TypedDict

from wayfinder.model import banks

# Where a constant or a pair stands, as bits. `lean/Features.lean` has the same numbers.
LEFT, RIGHT, HYPOTHESIS, TYPING, LEFT_HEAD, RIGHT_HEAD, RELATION = 1, 2, 4, 8, 16, 32, 64
TARGET = LEFT | RIGHT | RELATION
# Where a word comes from: the last part of a name, its namespace, or (for goals) the constants of the statement.
NAME, NAMESPACE, VOCABULARY = 1, 2, 4
# What a label speaks of.
STATEMENT, TACTIC = 1, 2
# A link is a premise that the author named, or one that only a tactic brought in.
CITED, USED = 1, 2

TACTICS = {tactic: name for name, family in banks.FAMILIES.items() for tactic in family.tactics}

# The constants that Lean prints as symbols: each one's symbol, then what the names of lemmas call it.
_NOTATION = """
    Eq = eq; Ne ≠ ne; Iff ↔ iff; And ∧ and; Or ∨ or; Not ¬ not; Exists ∃ exists; LE.le ≤ le; LT.lt < lt pos;
    GE.ge ≥ ge le; GT.gt > gt lt pos; HAdd.hAdd + add succ; HSub.hSub - sub pred; HMul.hMul * mul; HDiv.hDiv / div;
    HMod.hMod % mod emod; HPow.hPow ^ pow; Neg.neg - neg; Inv.inv ⁻¹ inv; Dvd.dvd ∣ dvd; Membership.mem ∈ mem;
    HAppend.hAppend ++ append; List.cons :: cons singleton; List.nil [] nil empty; Function.comp ∘ comp;
    HasSubset.Subset ⊆ subset; HasSSubset.SSubset ⊂ ssubset; Union.union ∪ union; Inter.inter ∩ inter;
    SDiff.sdiff \\ sdiff diff; EmptyCollection.emptyCollection ∅ empty; Compl.compl ᶜ compl; BEq.beq == beq;
    bne != bne; Bool.and && and; Bool.or || or; Bool.not ! not; HAnd.hAnd &&& and; HOr.hOr ||| or; HXor.hXor ^^^ xor;
    HShiftLeft.hShiftLeft <<< shiftleft; HShiftRight.hShiftRight >>> shiftright; Complement.complement ~~~ not;
    Bind.bind >>= bind; Functor.map <$> map; HSMul.hSMul • smul; Max.max ⊔ max sup; Min.min ⊓ min inf; Top.top ⊤ top;
    Bot.bot ⊥ bot; ite if ite if; dite if dite dif; cond bif cond; Nat.cast ↑ cast natcast coe ofnat;
    DFunLike.coe ⇑ coe apply; List.Perm ~ perm; «0» 0 zero; «1» 1 one; «2» 2 two
"""
NOTATION = {constant: (symbol, tuple(words)) for constant, symbol, *words in map(str.split, _NOTATION.split(";"))}


class Record(TypedDict):
    """A declaration or a goal, as `lean/Declarations.lean` describes it. A goal has the first four fields."""

    constants: Mapping[str, int]
    pairs: Mapping[str, int]
    hypotheses: int
    equation: bool
    name: NotRequired[str]
    line: NotRequired[int]
    simp: NotRequired[bool]
    definition: NotRequired[bool]
    cited: NotRequired[Sequence[str]]
    used: NotRequired[Sequence[str]]
    words: NotRequired[Sequence[str]]  # the identifiers in its proof


def key_of(label: str) -> int:
    return zlib.crc32(label.encode())


def name_parts(name: str) -> list[str]:
    """`["map", "append"]` for `List.map_append'`."""
    return [part for part in name.rpartition(".")[2].lower().replace("'", "").split("_") if part]


def stem_of(name: str) -> int:
    """The sum of the keys of a name's parts, so that `foo_right` is `foo_left` + `bar_right` - `bar_left`."""
    return sum(map(key_of, name_parts(name))) % 2**32


def name_words(name: str) -> dict[str, int]:
    words = dict.fromkeys(name.lower().split(".")[:-1], NAMESPACE)
    for part in name_parts(name):
        words[part] = words.get(part, 0) | NAME
    return words


@lru_cache(maxsize=8192)
def constant_words(constant: str) -> tuple[str, ...]:
    """What the name of a lemma about this constant would call it."""
    if constant in NOTATION:
        return NOTATION[constant][1]
    last = constant.rpartition(".")[2]
    return (*name_parts(last), *name_parts(re.sub(r"^Is(?=[A-Z])", "", last)))


def _sketch(record: Record) -> str:
    """Enough of a printed goal to read coarse labels and banks from, at a thousandth of the cost of printing."""
    marks = {
        NOTATION[constant][0] if constant in NOTATION else constant.rpartition(".")[2]
        for constant, place in record["constants"].items()
        if place != HYPOTHESIS
    }
    return "h : P\n" * min(record["hypotheses"], 4) + "⊢ " + " ".join(sorted(marks))


def coarse(record: Record) -> tuple[dict[str, int], dict[str, banks.BankPosition]]:
    """A statement's coarse labels with the tactics of its proof, and its position in each bank."""
    tactics = [word for word in record.get("words", ()) if word in TACTICS]
    sketch = _sketch(record)
    labels = dict.fromkeys(banks.coarse_anchors(sketch), STATEMENT) | dict.fromkeys(tactics, TACTIC)
    return labels, banks.bank_positions(sketch, tactics)
