"""Moves that hand a goal to Lean's automation, and to that of the libraries that the file imports."""

import re
from collections.abc import Collection, Iterator, Sequence

from wayfinder.runtime.lean.backend import Goal
from wayfinder.runtime.moves.move import Move

_ARITHMETIC = re.compile(r"\b(Nat|Int|Fin|size|length|toNat|toInt)\b|[ℕℤ]|\b\d+\b")
_ALGEBRA = re.compile(r" [-+*/^•] |⁻¹")
_ORDER = re.compile(r" [≤<≥>] ")
_LOGIC = re.compile(r"[∧∨↔¬]")
_BITS = re.compile(r"\b(BitVec|U?Int(8|16|32|64)|[IU]Size)\b")
_ANY = re.compile("")

# Each is tried where the file has it and the goal matches: the pattern, and whether it is matched on the target alone.
_FINISHERS = {
    "omega": (_ARITHMETIC, False),
    "grind": (_ANY, True),
    "trivial": (_ANY, True),
    "solve_by_elim": (_ANY, True),
    "ac_rfl": (re.compile(r" ([+*∧∨∪∩⊔⊓]|&&&?|\|\|\|?|\^\^\^?|\+\+) |\b(min|max|gcd)\b"), True),
    "bv_omega": (_BITS, False),
    "bv_decide": (_BITS, False),
    "aesop": (_ANY, True),
    "tauto": (_LOGIC, False),
    "ring": (_ALGEBRA, True),
    "abel": (re.compile(r" [-+] "), True),
    "linarith": (_ORDER, False),
    "nlinarith": (re.compile(r"(?s)(?=.* [*^] ).* [≤<≥>] "), False),
    "positivity": (re.compile(r"^0 [≤<] | [≥>≠] 0$"), True),
    "fun_prop": (re.compile(r"^(Continuous|Measurable|AEMeasurable|Differentiable|ContDiff)"), True),
}
_NORMALISERS = {
    "norm_num": (re.compile(r"\b\d+\b"), True),
    "field_simp": (re.compile(r" / |⁻¹"), True),
    "ring_nf": (_ALGEBRA, True),
    "gcongr": (re.compile(r" [≤<≥>⊆] "), True),
    "push Not": (re.compile("¬"), True),
    "push_neg": (re.compile("¬"), True),  # its older name, which draws a warning where both exist
    "norm_cast": (re.compile("↑"), True),
    "push_cast": (re.compile("↑"), True),
}
SAMPLES = (*_FINISHERS, *_NORMALISERS, "by_contra h", "fun_induction f", "ext", "infer_instance")


def glance(goal: Goal) -> Iterator[Move]:
    """What closes most trivial holes in a few milliseconds, before the model or the network is loaded."""
    yield Move("rfl", "rfl", finishing=True)
    if _ARITHMETIC.search(goal.text):
        yield Move("omega", "omega", finishing=True)
    yield Move("simp", "simp")
    if any(local.is_proof and not local.is_instance for local in goal.locals):
        yield Move("simp_all", "simp_all")


def closers(goal: Goal, available: Collection[str], own: Sequence[str]) -> Iterator[Move]:
    """`own` are the project's own tactics."""
    yield from glance(goal)
    has_facts = any(local.is_proof and not local.is_instance for local in goal.locals)
    if has_facts:
        yield Move("simp [*]", "simp", ("*",))
    for table in (_FINISHERS, _NORMALISERS):
        for tactic, (pattern, target_only) in table.items():
            if tactic in available and pattern.search(goal.target if target_only else goal.text):
                yield Move(tactic, tactic, finishing=table is _FINISHERS)
    if goal.head not in ("Eq", "Iff", "∀", "And", "Or", "Exists", "LE.le", "LT.lt"):
        yield Move("infer_instance", "infer_instance", finishing=True)
    yield Move("decide", "decide +revert" if goal.locals else "decide", finishing=True)
    for rank, tactic in enumerate(own):
        yield Move("project", tactic, rank=rank)
    for rank, chosen in enumerate(_definition_sets(goal, goal.known_to_simp)):
        evidence = 1.0 if chosen[0] in goal.own else 0.5
        yield Move("simp defs", "simp", ("*",) * has_facts + chosen, rank=rank, evidence=evidence)
        if has_facts:
            yield Move("simp_all defs", "simp_all", chosen, rank=rank, evidence=evidence)
    for rank, chosen in enumerate(_definition_sets(goal, ()) if "grind" in available else ()):
        evidence = 1.0 if chosen[0] in goal.own else 0.5
        yield Move("grind defs", "grind", chosen, finishing=True, rank=rank, evidence=evidence)
    if goal.hidden:
        deep = tuple(dict.fromkeys((goal.own[:4] or goal.definitions[:1]) + goal.hidden))
        yield Move("simp deep", "simp", ("*",) * has_facts + deep)
        if has_facts:
            yield Move("simp_all deep", "simp_all", deep)
        if "grind" in available:
            yield Move("grind deep", "grind", deep + goal.predicates, finishing=True)
    for rank, program in enumerate(programs(goal)):
        yield Move("simp_all monad", "simp_all", program, rank=rank)
    if goal.predicates and "grind" in available:
        yield Move("grind predicates", "grind", goal.own[:4] + goal.predicates, finishing=True)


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
