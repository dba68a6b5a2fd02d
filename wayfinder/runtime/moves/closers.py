"""Moves that hand a goal to Lean's automation, and to that of the libraries that the file imports."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from wayfinder.runtime.lean.backend import Goal
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.situation import Situation

Test = Callable[[Goal], bool]

NUMBERS = {"Nat", "Int", "Fin", "OfNat.ofNat"}
SUMS = {"HAdd.hAdd", "HSub.hSub"}
PRODUCTS = {"HMul.hMul", "HPow.hPow"}
QUOTIENTS = {"HDiv.hDiv", "Inv.inv"}
ALGEBRA = SUMS | PRODUCTS | QUOTIENTS | {"HSMul.hSMul"}
ORDER = {"LE.le", "LT.lt", "GE.ge", "GT.gt"}
LOGIC = {"And", "Or", "Iff", "Not"}
IRREFLEXIVE = {"LT.lt", "GT.gt", "Ne", "And", "Or", "Not", "Exists", "False"}
BITS = {"BitVec", "USize", "ISize", *(f"{kind}{width}" for kind in ("UInt", "Int") for width in (8, 16, 32, 64))}
CASTS = {"Nat.cast", "Int.cast", "Rat.cast", "Fin.val", "Subtype.val"}
ASSOCIATIVE = {
    *("HAdd.hAdd", "HMul.hMul", "And", "Or", "Union.union", "Inter.inter", "Max.max", "Min.min", "Nat.gcd"),
    *("Bool.and", "Bool.or", "HAnd.hAnd", "HOr.hOr", "HXor.hXor", "HAppend.hAppend"),
}
REGULARITIES = ("Continuous", "Measurable", "AEMeasurable", "Differentiable", "ContDiff")


def _target_has(constants: set[str]) -> Test:
    return lambda goal: not constants.isdisjoint(goal.symbols)


def _has(constants: set[str]) -> Test:
    """In the target or in the type of a local."""
    return lambda goal: not constants.isdisjoint(chain(goal.symbols, *(local.symbols for local in goal.locals)))


def _always(_: Goal) -> bool:
    return True


# Each is tried where the file has it and the goal passes its test.
_FINISHERS: dict[str, Test] = {
    "omega": _has(NUMBERS),
    "grind": _always,
    "trivial": _always,
    "solve_by_elim": _always,
    "ac_rfl": _target_has(ASSOCIATIVE),
    "bv_omega": _has(BITS),
    "bv_decide": _has(BITS),
    "aesop": _always,
    "tauto": _has(LOGIC),
    "ring": _target_has(ALGEBRA),
    "abel": _target_has(SUMS),
    "linarith": _has(ORDER),
    "nlinarith": lambda goal: _has(ORDER)(goal) and _has(PRODUCTS)(goal),
    "positivity": lambda goal: goal.head in (*ORDER, "Ne") and "OfNat.ofNat" in goal.symbols,
    "fun_prop": lambda goal: (goal.head or "").startswith(REGULARITIES),
}
_NORMALISERS: dict[str, Test] = {
    "norm_num": _target_has({"OfNat.ofNat"}),
    "field_simp": _target_has(QUOTIENTS),
    "ring_nf": _target_has(ALGEBRA),
    "gcongr": _target_has(ORDER | {"HasSubset.Subset"}),
    "push Not": _target_has({"Not"}),
    "push_neg": _target_has({"Not"}),  # its older name, which draws a warning where both exist
    "norm_cast": _target_has(CASTS),
    "push_cast": _target_has(CASTS),
}
SAMPLES = (*_FINISHERS, *_NORMALISERS, "by_contra h", "fun_induction f", "ext", "infer_instance", "interval_cases n")

SIMP, SIMP_STAR, SIMP_ALL = Kind("simp"), Kind("simp [*]"), Kind("simp_all")
# What has left a goal has also tried its own plainer forms on it.
_FUTILE_AFTER = {"simp": (SIMP,), "simp_all": (SIMP, SIMP_STAR, SIMP_ALL)}


def glance(goal: Goal) -> Iterator[Move]:
    """What closes most trivial holes in a few milliseconds, before the model or the network is loaded."""
    if goal.head not in IRREFLEXIVE:
        yield Move(Kind("rfl", evaluates=True), "rfl", finishing=True)
    if _FINISHERS["omega"](goal):
        yield Move(Kind("omega"), "omega", finishing=True)
    yield Move(SIMP, "simp")
    if goal.facts:
        yield Move(SIMP_ALL, "simp_all")


def closers(here: Situation) -> Iterator[Move]:
    futile = _FUTILE_AFTER.get(here.made_by.tactic, ()) if here.made_by and here.alone else ()
    yield from (move for move in _plain(here) if move.kind not in futile)
    yield from _with_definitions(here.goal, here.available)


def _plain(here: Situation) -> Iterator[Move]:
    goal = here.goal
    yield from glance(goal)
    if goal.facts:
        yield Move(SIMP_STAR, "simp", ("*",))
    for table in (_FINISHERS, _NORMALISERS):
        for tactic, suits in table.items():
            if tactic in here.available and suits(goal):
                kind = Kind(tactic, evaluates=tactic == "trivial", may_falsify=tactic == "gcongr")
                yield Move(kind, tactic, finishing=table is _FINISHERS)
    if goal.head not in ("Eq", "Iff", "∀", "And", "Or", "Exists", "LE.le", "LT.lt"):
        yield Move(Kind("infer_instance"), "infer_instance", finishing=True)
    yield Move(Kind("decide"), "decide +revert" if goal.locals else "decide", finishing=True)
    if goal.predicates and not goal.uses:  # Each step is forced, however long the chain.
        yield Move(Kind("constructors"), "repeat' constructor", finishing=True)
    records = [local for local in here.names.locals if local.constructors == 1 and not local.is_proof]
    for local in records[:3] if "SizeOf.sizeOf" in goal.symbols else ():
        yield Move(Kind("smaller field"), f"cases {local.name}; decreasing_tactic", finishing=True)
    for rank, tactic in enumerate(here.surroundings.project_tactics):
        yield Move(Kind("project"), tactic, rank=rank)


def _with_definitions(goal: Goal, available: Collection[str]) -> Iterator[Move]:
    has_facts = bool(goal.facts)
    for rank, chosen in enumerate(_definition_sets(goal, goal.known_to_simp)):
        evidence = 1.0 if chosen[0] in goal.own else 0.5
        yield Move(Kind("simp defs"), "simp", ("*",) * has_facts + chosen, rank=rank, evidence=evidence)
        if has_facts:
            yield Move(Kind("simp_all defs"), "simp_all", chosen, rank=rank, evidence=evidence)
    for rank, chosen in enumerate(_definition_sets(goal, ()) if "grind" in available else ()):
        evidence = 1.0 if chosen[0] in goal.own else 0.5
        yield Move(Kind("grind defs"), "grind", chosen, finishing=True, rank=rank, evidence=evidence)
    if goal.hidden:
        deep = tuple(dict.fromkeys((goal.own[:4] or goal.definitions[:1]) + goal.hidden))
        yield Move(Kind("simp deep"), "simp", ("*",) * has_facts + deep)
        if has_facts:
            yield Move(Kind("simp_all deep"), "simp_all", deep)
        if "grind" in available:
            yield Move(Kind("grind deep"), "grind", deep + goal.predicates, finishing=True)
    for rank, program in enumerate(programs(goal)):
        yield Move(Kind("simp_all monad"), "simp_all", program, rank=rank)
    if goal.predicates and "grind" in available:
        yield Move(Kind("grind predicates"), "grind", goal.own[:4] + goal.predicates, finishing=True)


def programs(goal: Goal) -> list[tuple[str, ...]]:
    """What to unfold so that a monadic program becomes plain `match`es: its definitions, then also those behind."""
    if not goal.monad or not (goal.own or "Except.bind" in goal.monad):  # Lean's other monads have `simp` lemmas.
        return []
    own = goal.own[:4] or goal.definitions[:2]
    return [*dict.fromkeys(tuple(dict.fromkeys(names + goal.monad)) for names in (own, own + goal.hidden))]


def _definition_sets(goal: Goal, left_out: Collection[str]) -> list[tuple[str, ...]]:
    """The newest definition, all of the project's own, and the newest three."""
    every, own = (tuple(name for name in names if name not in left_out) for names in (goal.definitions, goal.own))
    return [chosen for chosen in dict.fromkeys([every[:1], own[:6], every[:3]]) if chosen]
