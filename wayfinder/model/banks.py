"""The six banks: which way each tactic moves in them, and where a statement stands."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wayfinder.model.goaltext import GoalText, connective, parse

BANKS = ("STRUCTURE", "AUTOMATION", "DECOMPOSITION", "DOMAIN", "DEPTH", "CONTEXT")
SIGNS = (-1, 0, 1)  # the order of every triple of probabilities
MAX_DEPTH = 3


class BankPosition(NamedTuple):
    sign: int
    depth: int  # how far from zero, up to MAX_DEPTH


POSITIONS = tuple(BankPosition((at > 0) - (at < 0), abs(at)) for at in range(-MAX_DEPTH, MAX_DEPTH + 1))


@dataclass(frozen=True)
class Family:
    directions: Mapping[str, int]  # by bank
    tactics: tuple[str, ...]


def _family(directions: Sequence[int], tactics: str) -> Family:
    return Family(dict(zip(BANKS, directions, strict=True)), tuple(tactics.split()))


# No two families have the same six directions.
FAMILIES = {
    "decision": _family((-1, -1, -1, -1, -1, 0), "omega decide norm_num lia cutsat bv_omega bv_decide native_decide"),
    "simplification": _family((-1, -1, 0, 0, -1, 0), "simp simp_all simpa dsimp ring ring_nf field_simp ac_rfl ac_nf"),
    "rewriting": _family((0, 0, 0, 0, 0, 0), "rw rwa rewrite erw simp_rw conv unfold delta subst change show symm"),
    "linear_arithmetic": _family((-1, -1, -1, -1, -1, 1), "linarith nlinarith positivity linear_combination"),
    "introduction": _family((0, 1, 0, 0, 0, 1), "intro intros rintro introv"),
    "elimination": _family((1, 1, 1, 0, 1, 1), "cases rcases obtain match injection fun_cases cases' fin_cases"),
    "induction": _family((1, 1, 1, 0, 1, 0), "induction induction' fun_induction"),
    "application": _family((0, 1, 0, 0, 0, 0), "apply exact refine refine' convert solve_by_elim apply_assumption"),
    "subgoal": _family((0, 1, 1, 0, 1, 1), "have haveI suffices calc replace let letI set specialize"),
    "assumption": _family((-1, -1, -1, 0, -1, -1), "assumption exact? trivial"),
    "contradiction": _family((1, 1, 0, 0, 0, 1), "contradiction exfalso by_contra absurd nofun nomatch contrapose"),
    "hinted_automation": _family((-1, 0, 0, 0, 0, 0), "aesop tauto push_neg"),
    "coercion": _family((0, -1, 0, -1, -1, 0), "norm_cast push_cast exact_mod_cast assumption_mod_cast zify"),
    # The families from here on extend the usual thirteen, by what the banks mean.
    "saturation": _family((-1, -1, -1, 0, -1, 1), "grind"),  # closes at once, from the hypotheses, in any domain
    "reflexivity": _family((-1, -1, -1, 0, -1, 0), "rfl"),  # closes at once, and ignores the context
    "extensionality": _family((0, 0, 0, 1, 0, 1), "ext ext1 funext congr gcongr"),  # works on structure, not values
    "construction": _family((1, 0, 1, 0, 1, 0), "constructor exists use left right and_intros"),
    "splitting": _family((1, 0, 1, 0, 1, 1), "split by_cases split_ifs if"),  # elimination that needs little insight
    "housekeeping": _family((0, 1, 0, 0, 0, -1), "clear revert generalize rename_i subst_vars"),
    "structural_automation": _family(
        (-1, -1, -1, 1, -1, 0), "infer_instance abel group continuity measurability fun_prop aesop_cat"
    ),
}
_FAMILY_OF = {tactic: name for name, family in FAMILIES.items() for tactic in family.tactics}

# A coarse anchor applies to a statement that has any of its words.
_MARKS = {
    "equality": "=",
    "disequality": "≠",
    "inequality": "≤ < ≥ >",
    "iff": "↔",
    "implication": "→",
    "conjunction": "∧",
    "disjunction": "∨",
    "negation": "¬ False ∉",
    "universal-quantifier": "∀",
    "existential-quantifier": "∃",
    "membership": "∈ ∉ ⊆ ⊂",
    "divisibility": "∣ % gcd",
    "conditional": "if bif match",
    "lambda": "fun ↦ ∘",
    "coercion": "↑ ⇑ cast",
    "power": "^",
    "boolean": "Bool true false && || ==",
    "bit-vector": "BitVec &&& ||| ^^^ <<< >>>",
    "list": "List :: ++",
    "array": "Array Vector",
    "option": "Option some none",
    "string": "String Char",
    "set": "Set Finset ∪ ∩ ⋃ ⋂ ∅",
    "monadic": "Monad pure >>= <$> do",
}
_NUMBERS = {"nat-arithmetic": "Nat ℕ Fin", "int-arithmetic": "Int ℤ", "field-arithmetic": "Rat ℚ ℝ ℂ"}
COARSE_ANCHORS = (*_MARKS, *_NUMBERS)
_WORDS_OF = {anchor: frozenset(marks.split()) for anchor, marks in (_MARKS | _NUMBERS).items()}
_ARITHMETIC = frozenset("+-*/%^≤<≥>∣")
_CONCRETE = frozenset({*" ".join(_NUMBERS.values()).split(), "Bool", "BitVec", "Char", "String", "UInt8"})


def tactic_name(tactic: str) -> str:
    """The first word of a tactic: `simp` for `· simp only [h]`."""
    found = re.match(r"[\s(·.]*(?:(?:try|all_goals|any_goals|repeat'?|first\s*\|)[\s(]+)*([\w'?]*)", tactic)
    return found[1] if found else ""


def family_of(tactic: str) -> str | None:
    """The key in FAMILIES of a tactic's text; None for a tactic that the table lacks."""
    return _FAMILY_OF.get(tactic_name(tactic))


def coarse_anchors(statement: str) -> list[str]:
    """Those of COARSE_ANCHORS that apply to a goal or statement. Hypotheses count by their types of data only."""
    goal = parse(statement)
    present = _vocabulary(goal) - ({"→"} - set(goal.target))
    computes = not _ARITHMETIC.isdisjoint(goal.target)
    return [
        anchor
        for anchor, marks in _WORDS_OF.items()
        if not marks.isdisjoint(present) and (computes or anchor not in _NUMBERS)
    ]


def bank_positions(statement: str, proof: Sequence[str] = ()) -> dict[str, BankPosition]:
    """Where a goal or statement stands in each bank. Without the tactics of its proof, its text gives an estimate."""
    goal = parse(statement)
    present = _vocabulary(goal)
    joints = sum(word in "∧∨↔∃" or word in ("if", "match") for word in goal.target)
    assumed = sum(each.is_proof for each in goal.hypotheses) + goal.target.count("→")
    classes = sum(not each.names or each.names[0].startswith("inst") for each in goal.hypotheses)
    moves = [FAMILIES[family].directions for tactic in proof if (family := family_of(tactic))]
    if moves:
        length = len(proof).bit_length() - 3  # one step is -2; four to seven steps are 0
        automation = round(2 * sum(move["AUTOMATION"] for move in moves) / len(moves))
        branches = sum(move["DECOMPOSITION"] > 0 for move in moves)
    else:
        length = (len(goal.target) // 6).bit_length() - 2
        automation = assumed + joints - 1
        branches = joints
    reach = {
        "STRUCTURE": joints - (connective(goal.target)[0] == ""),
        "AUTOMATION": automation,
        "DECOMPOSITION": branches or -1,
        "DOMAIN": classes - len(present & _CONCRETE),
        "DEPTH": length,
        "CONTEXT": assumed - 1,
    }
    return {bank: POSITIONS[max(-MAX_DEPTH, min(MAX_DEPTH, at)) + MAX_DEPTH] for bank, at in reach.items()}


def _vocabulary(goal: GoalText) -> set[str]:
    return {*goal.target, *(word for each in goal.hypotheses if not each.is_proof for word in each.type)}
