"""Steps that bring a goal into the form that the other moves need."""

from collections.abc import Iterator

from wayfinder.runtime.lemmas.numbers.evaluate import CASTS, WHOLE, domain, maybe
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial
from wayfinder.runtime.lemmas.numbers.relations import Relation, relation
from wayfinder.runtime.lemmas.terms import AND, APPLY, EQUAL, IMPLIES, NOT, OR, Binder, Claim, Term, conjuncts
from wayfinder.runtime.moves.maths.inequalities import Writer, contradiction
from wayfinder.runtime.moves.maths.problem import STEP, TIDYING, Problem, location, step
from wayfinder.runtime.moves.maths.share import OPENED
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.syntax.spans import hang

INVERSES, SUCCESSOR = Kind("maths inverses", planned=True), Kind("maths successor", planned=True)
_ARITHMETIC = ("HAdd.hAdd", "HSub.hSub", "HMul.hMul", "HDiv.hDiv", "HMod.hMod", "HPow.hPow", "Neg.neg")
# Each takes the last step off, where an induction has put one on.
_PEELED = {
    "Finset.range": "Finset.sum_range_succ, Finset.prod_range_succ",
    "Finset.Icc": "Finset.sum_Icc_succ_top, Finset.prod_Icc_succ_top",
    "Finset.Ico": "Finset.sum_Ico_succ_top, Finset.prod_Ico_succ_top",
    "Nat.factorial": "Nat.factorial_succ",
}


def tidying(problem: Problem) -> Iterator[Move]:
    """These lose nothing. The first that works is the one to take."""
    names, shown, facts = problem.names, problem.shown, problem.facts
    if naming := names.naming_all():
        yield step(naming, 1)
        return
    if shown.head == "∀":
        yield step(f"intro {' '.join(names.fresh(*shown.binders))}", 1)
    if problem.target.head is NOT and not problem.denied:
        yield step(f"intro {names.fresh('h')[0]}", 1)
    yield from _opening(problem)
    for name, fact in facts.items():
        if fact.head is AND:
            pattern = _pattern(fact, iter(names.fresh(*["h"] * len(conjuncts(fact)))))
            yield step(f"obtain {pattern} := {name}", 1)
        elif isinstance(fact.head, Binder) and fact.head.kind == "any":
            yield step(f"obtain ⟨{', '.join(names.fresh('w', 'h'))}⟩ := {name}", 1)
        elif (
            fact.head is IMPLIES and (premise := relation(fact.arguments[0], problem.atoms)) and problem.shows(premise)
        ):
            yield step(f"specialize {name} (by {problem.linear(premise.domain)})", 1)
    yield from (step(f"subst {fact.name}", 1) for fact in names.facts if fact.defines)
    yield from _rewriting_definitions(problem)
    if any(part.symbol.name in CASTS and _is_compound(part.arguments[0]) for part in problem.parts):
        yield step(f"push_cast{problem.at(*CASTS)}", 1)
    yield from _peeling(problem)
    yield from _evaluating(problem)


def splitting(problem: Problem) -> Iterator[Move]:
    target, fresh = problem.target, problem.names.fresh
    if target.head is AND or (target.head is EQUAL and target.arguments[0].kind == "prop"):
        calls = any(part.head is APPLY and part.arguments[1].variables for part in target.subterms())
        yield step("constructor", 0.4 if calls and target.head is AND else 0.8)  # An induction may need all parts.
    if target.head is OR:
        yield from (step(side, 0.2) for side in ("left", "right"))
        yield step("refine Classical.or_iff_not_imp_left.2 ?_", 0.3)
    for name, fact in problem.facts.items():
        if fact.head is OR:
            yield step(f"obtain {name} | {name} := {name}", 0.5)
        elif fact.head is IMPLIES and relation(fact.arguments[0], problem.atoms):
            yield step(f"by_cases {fresh('h')[0]} : {problem.text(fact.arguments[0])}", 0.6)
    if target.head is EQUAL and target.arguments[1].symbol.name == "HSub.hSub" and domain(target.arguments[1]) == "Nat":
        yield step("refine Nat.eq_sub_of_add_eq ?_", 0.6)  # An induction hypothesis then says more.
    yield from _subtracting(problem)
    if not problem.has_mathlib:
        return
    inverses = [part for part in problem.parts if _is_inverse(part) and part.is_free]
    if inverses and INVERSES not in problem.path:
        pairs = ((problem.text(part.arguments[0].arguments[0]), problem.typed(part.arguments[1])) for part in inverses)
        yield step("\n".join(f"have := {name}.apply_symm_apply {at}" for name, at in pairs), 0.8, INVERSES)
    for each in [each for each in problem.relations if each.sign == "≠" and each.domain != "Complex"][:2]:
        yield step(
            f"obtain {each.proof} | {each.proof} := lt_or_gt_of_ne {each.proof}",
            0.3 if len(each.polynomial.atoms) > 1 else 0.1,
        )
    for part in [part for part in problem.parts if part.symbol.name == "abs" and part.is_free][-1:]:
        (name,), (inner,) = fresh("h"), part.arguments
        cases = f"obtain ⟨{name}, _⟩ | ⟨{name}, _⟩ := abs_cases {problem.typed(inner)}"
        yield step(f"{cases} <;> simp only [{name}]{problem.at('abs')} <;> clear {name}", 0.45)
    yield from _clearing_denominators(problem)


def _is_inverse(term: Term) -> bool:
    return term.symbol.name == "DFunLike.coe" and term.arguments[0].symbol.name == "Equiv.symm"


def _subtracting(problem: Problem) -> Iterator[Move]:
    """A natural number that something is taken from is that, and a rest."""
    for part in problem.parts:
        if part.symbol.name == "HSub.hSub" and domain(part) == "Nat" and part.is_free:
            whole, taken = part.arguments
            gap = problem.atoms.polynomial(whole) - problem.atoms.polynomial(taken)
            if gap.degree > 1:
                if moves := [*_subtracting_polynomials(problem, part, gap)]:
                    yield from moves
                    return
            elif whole in problem.variables and whole not in taken.variables and problem.follows(gap):
                (rest,), text = problem.names.fresh("m"), problem.typed(taken)
                statement = f"∃ {rest}, {whole.name} = {rest} + {text} := ⟨{whole.name} - {text}, by omega⟩"
                yield step(
                    f"obtain ⟨{rest}, rfl⟩ : {statement}\nsimp only [Nat.add_sub_cancel]{problem.at('HSub.hSub')}", 0.55
                )
                return


def _subtracting_polynomials(problem: Problem, part: Term, gap: Polynomial) -> Iterator[Move]:
    """Past the first few values of its variable, the difference has no negative coefficient."""
    if min(gap.values()) > 0:
        exact = f"show {problem.text(part)} = {problem.written(gap, 'Nat', False)} from Nat.sub_eq_of_eq_add (by grind)"
        yield Move(TIDYING, "simp only", (exact,), problem.at("HSub.hSub"), evidence=0.92)
    elif len(gap.atoms) == 1 and gap[max(gap, key=len)] > 0 and problem.path.count(SUCCESSOR) < 3:
        for number in {problem.atoms.terms[at] for at in gap.atoms} & {*problem.variables}:
            yield step(f"obtain _ | {number.name} := {number.name}", 0.7, SUCCESSOR)


def _evaluating(problem: Problem) -> Iterator[Move]:
    """Lean's arithmetic takes a closed call, or a computed denominator, for an unknown."""
    closed = [part for part in problem.parts if not part.variables and part.arguments and domain(part) in WHOLE]
    calls = {part: maybe(part, {}) for part in closed if part.symbol.name not in (*_ARITHMETIC, *CASTS)}
    if small := {part: number for part, number in calls.items() if number is not None and abs(number) < 10**12}:
        names = [name for name, fact in problem.facts.items() if not small.keys().isdisjoint(fact.subterms())]
        shown = (f"show {problem.text(part)} = {number} by decide +kernel" for part, number in small.items())
        in_target = bool(problem.target.variables) and not small.keys().isdisjoint(problem.target.subterms())
        if names or in_target:
            yield Move(STEP, "simp only", tuple(shown), location(names, in_target))
    below = (part.arguments[1] for part in problem.parts if part.symbol.name == "HDiv.hDiv" and part.variables)
    if (
        any(each.arguments and not each.variables and each.symbol.name != "Neg.neg" for each in below)
        and "norm_num" in problem.available
    ):
        yield step(f"norm_num{problem.at('HDiv.hDiv')}", 1)


def _is_compound(term: Term) -> bool:
    return term.symbol.name in ("HAdd.hAdd", "HMul.hMul", "HPow.hPow", *CASTS) or term.symbol.number is not None


def _pattern(fact: Term, names: Iterator[str]) -> str:
    parts = []
    while fact.head is AND:
        first, fact = fact.arguments
        parts.append(_pattern(first, names))
    return f"⟨{', '.join([*parts, next(names)])}⟩" if parts else next(names)


def _opening(problem: Problem) -> Iterator[Move]:
    symbols = dict.fromkeys(part.symbol for part in problem.parts)
    own = [each for each in symbols if each.is_nearby and each.is_definition and not each.is_recursive and each.written]
    present = {*problem.shown.symbols, *(symbol for fact in problem.shown.facts for symbol in fact.symbols)}
    opened = {each.name: (each.written or "",) for each in own} | {name: OPENED[name] for name in present & {*OPENED}}
    if opened:
        lemmas = dict.fromkeys(lemma for name in sorted(opened) for lemma in opened[name])
        names = [fact.name for fact in problem.shown.facts if not opened.keys().isdisjoint(fact.symbols)]
        yield Move(
            STEP, "simp only", tuple(lemmas), location(names, not opened.keys().isdisjoint(problem.shown.symbols))
        )


def _rewriting_definitions(problem: Problem) -> Iterator[Move]:
    """A hypothesis such as `∀ x, f x = 2 * x`, or `∀ n, n ∈ S ↔ n ∣ 6`, defines a function or a set."""
    for name, fact in problem.facts.items():
        claim = Claim.of(fact)
        if not isinstance(fact.head, Binder) or claim.premises or claim.conclusion.head is not EQUAL:
            continue
        left, right = claim.conclusion.arguments
        if not (defined := _defined(left, fact)) or defined in right.variables:
            continue
        others = [other for other, each in problem.facts.items() if other != name and _applies(each, defined, left)]
        if (in_target := _applies(problem.target, defined, left)) or others:
            yield step(f"simp only [{name}]{location(others, in_target)}", 1)


def _defined(left: Term, fact: Term) -> Term | None:
    """The local that is applied to the fact's bound variables."""
    if left.head is APPLY and left.arguments[1].is_variable and left.arguments[1] not in fact.variables:
        return left.arguments[0] if left.arguments[0].is_variable else _defined(left.arguments[0], fact)
    if left.symbol.name in ("Membership.mem", "DFunLike.coe") and all(each.is_variable for each in left.arguments):
        return left.arguments[0] if left.arguments[-1] not in fact.variables else None
    return None


def _applies(term: Term, defined: Term, left: Term) -> bool:
    return any(part.head is left.head and part.arguments[:1] == (defined,) for part in term.subterms())


def _peeling(problem: Problem) -> Iterator[Move]:
    def is_successor(term: Term) -> bool:
        return bool(term.variables and term.symbol.name == "HAdd.hAdd" and term.arguments[1].symbol.number)

    found = {
        part.symbol.name for part in problem.parts if part.symbol.name in _PEELED and is_successor(part.arguments[-1])
    }
    if found:
        lemmas = ", ".join(_PEELED[name] for name in sorted(found))
        tactic = "simp only" if found <= {"Finset.range", "Nat.factorial"} else "simp (disch := omega) only"
        yield Move(STEP, tactic, tuple(lemmas.split(", ")), problem.at(*found))
    exponents = [part.arguments[1] for part in problem.parts if part.symbol.name == "HPow.hPow" and part.is_free]
    if any(each.variables and each.symbol.name == "HAdd.hAdd" for each in exponents):
        prefixes = [""] if problem.has_mathlib else ["Nat.", "Int."]
        lemmas = ", ".join(f"{prefix}{lemma}" for prefix in prefixes for lemma in ("pow_add", "pow_one"))
        spread = any(part.symbol.name == "HMul.hMul" for each in exponents for part in each.subterms())
        yield step(f"simp only [{'Nat.mul_add, ' * spread}{lemmas}]{problem.at('HPow.hPow')}", 1)


def _clearing_denominators(problem: Problem) -> Iterator[Move]:
    """`field_simp` needs to be told the sign of each."""
    quotients = [
        part
        for part in problem.parts
        if part.symbol.name in ("HDiv.hDiv", "Inv.inv") and part.is_free and domain(part) not in WHOLE
    ]
    below = [each for each in dict.fromkeys(part.arguments[-1] for part in quotients) if each.variables]
    if not below or "field_simp" not in problem.available:
        return
    lines = []
    for each, name in zip(below[:6], problem.names.fresh(*["hd"] * 6), strict=False):
        polynomial, numbers, text = problem.atoms.polynomial(each), domain(each) or "", problem.typed(each)
        if _is_plainly_positive(problem, polynomial):
            continue
        if (
            products := contradiction(problem, [Relation(-polynomial, "≥", numbers, problem.denial, "other")])
        ) is not None:
            proof = Writer(problem, products).text().removeprefix("exfalso\n")
            lines.append(f"have {name} : 0 < {text} := by" + (hang(f"\n{proof}", 2) if "\n" in proof else f" {proof}"))
        else:
            lines.append(f"have {name} : {text} ≠ 0 := by grind")
    names = [name for name, fact in problem.facts.items() if any(part in quotients for part in fact.subterms())]
    clearing = f"field_simp{location(names, any(part in quotients for part in problem.target.subterms()))}"
    waits = not any(kind.inducts for kind in problem.path) and not problem.symbols.isdisjoint(_PEELED)
    yield step("\n".join([*lines, clearing]), 0.4 if waits else 0.7)
    yield step(clearing, 0.3)


def _is_plainly_positive(problem: Problem, polynomial: Polynomial) -> bool:
    """As `field_simp` can see for itself."""
    atoms = {Polynomial({(at,): 1}): at for at in polynomial.atoms}
    positive = {atoms[each.polynomial] for each in problem.relations if each.sign == ">" and each.polynomial in atoms}
    natural = {at for at in polynomial.atoms if domain(problem.atoms.terms[at]) == "Nat"}
    signed = min(polynomial.values(), default=0) > 0 and polynomial.atoms <= positive | natural
    return signed and any({*monomial} <= positive for monomial in polynomial)
