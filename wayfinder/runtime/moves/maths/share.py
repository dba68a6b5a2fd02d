"""Which goals are mathematics. It imports no solver, since every goal is asked."""

from wayfinder.runtime.lean.backend import Goal, Local
from wayfinder.runtime.lemmas.numbers.evaluate import DOMAINS, KNOWN
from wayfinder.runtime.moves.closers import ORDER, PRODUCTS, QUOTIENTS

MOST = 6.0
# The library's names for statements, with what opens each.
OPENED = {
    "IsLeast": ("IsLeast", "mem_lowerBounds"),
    "IsGreatest": ("IsGreatest", "mem_upperBounds"),
    "BddAbove": ("bddAbove_def",),
    "BddBelow": ("bddBelow_def",),
    "setOf": ("Set.mem_setOf_eq",),
    "Singleton.singleton": ("Set.mem_singleton_iff",),
    "SDiff.sdiff": ("show ∀ (s t : Set _) x, x ∈ s \\ t ↔ x ∈ s ∧ x ∉ t from fun _ _ _ => Iff.rfl",),
    "Even": ("Nat.even_iff", "Int.even_iff"),
    "Odd": ("Nat.odd_iff", "Int.odd_iff"),
    "Equiv.toFun": ("Equiv.toFun_as_coe",),
    "Equiv.invFun": ("Equiv.invFun_as_coe",),
    **{name: (name,) for name in ("Nat.ModEq", "Int.ModEq", "Function.Surjective", "Function.Injective")},
    **{name: (name,) for name in ("ExistsUnique", "Monotone", "Antitone", "StrictMono")},
}
_LOGIC = ("Eq", "Ne", "Iff", "And", "Or", "Not", "Exists", "True", "False", "ite", "OfNat.ofNat", "Membership.mem")
_SETS = ("Set", "Finset", "Insert.insert")
_VOCABULARY = {*KNOWN, *DOMAINS, *ORDER, *_LOGIC, *_SETS, *OPENED, "ZMod", "Complex.I", "Nat.fib", "Nat.succ"}
_VOCABULARY |= {"Equiv", "Equiv.symm", "DFunLike.coe", "OfScientific.ofScientific", "Bool.true"}


def _is_numeric(local: Local) -> bool:
    return local.is_proof or local.is_instance or local.is_type or {*local.symbols} <= {*DOMAINS}


def maths_share(goal: Goal) -> float:
    """The time that these moves get for each second of the general search."""
    everywhere = {*goal.symbols, *(symbol for local in goal.locals for symbol in local.symbols)}
    if everywhere.isdisjoint((*DOMAINS, "ZMod")) and everywhere.isdisjoint(ORDER):
        return 0.0
    if {*goal.symbols} <= _VOCABULARY and not everywhere.isdisjoint((*DOMAINS, "ZMod")):
        return MOST if everywhere <= _VOCABULARY else 2.0
    if goal.own and not goal.calls and all(_is_numeric(local) for local in goal.locals):
        return MOST if "Real" in everywhere else 1.0
    truncates = {"HSub.hSub", "HPow.hPow", "Nat"} <= {*goal.symbols}
    return 0.5 * ((truncates or goal.head in ORDER) and not (PRODUCTS | QUOTIENTS).isdisjoint(goal.symbols))
