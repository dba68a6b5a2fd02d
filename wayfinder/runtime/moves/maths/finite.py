"""Finite arguments: bound the whole numbers of a goal, and then compute."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice, product

from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain, maybe, unknowns
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial, constant
from wayfinder.runtime.lemmas.numbers.relations import Relation, relation
from wayfinder.runtime.lemmas.numbers.solutions import fraction, samples
from wayfinder.runtime.lemmas.terms import EQUAL, IMPLIES, OR, Binder, Claim, Term, conjuncts, variable
from wayfinder.runtime.moves.maths.inequalities import contradiction
from wayfinder.runtime.moves.maths.problem import CLAIM, TIDYING, Problem, ending, step
from wayfinder.runtime.moves.move import Kind, Move

BOUND = Kind("maths bound", planned=True, may_falsify=True)
FEW, MANY, MOST = 12, 200, 6000  # cases: as goals of their own, for one tactic, and for the kernel
LISTED = 64  # cases, past which the kernel goes through a list much faster than through `∀ n < bound`
TRIED = (8, 32, 128, 1024, 4096)  # bounds


def computing(problem: Problem) -> Iterator[Move]:
    """A goal with no variable in it."""
    if problem.target.variables or problem.shown.target == "False":
        return
    if maybe(problem.target, {}) is not False and not any(
        domain(each) in ("Real", "Complex") for each in problem.target.subterms()
    ):
        yield ending("decide +kernel", 0.97)
    if "norm_num" in problem.available and not problem.symbols.isdisjoint(("Finset.sum", "Finset.prod")):
        lemmas = "Finset.sum_range_succ, Finset.prod_range_succ, Finset.sum_Icc_succ_top, Finset.prod_Icc_succ_top"
        yield ending(f"norm_num [{lemmas}]", 0.5)
        if "ℝ" in problem.text(problem.target) and maybe(problem.target, {}):
            rational = f"have h : {problem.explicit(problem.target).replace('ℝ', 'ℚ')} := by decide +kernel"
            yield ending(f"{rational}\nhave h := congrArg (Rat.cast : ℚ → ℝ) h\npush_cast at h ⊢\nexact h", 0.7)


def enumerating(problem: Problem) -> Iterator[Move]:
    ranges = {each: _range(problem, each) for each in _whole_variables(problem)}
    bounded = {each: found for each, found in ranges.items() if found is not None and len(found) <= MOST}
    yield from _denying(problem, [each for each in ranges if each not in bounded])
    for each, values in bounded.items():
        if domain(each) == "Int" and len(values) > FEW:
            (name,) = problem.names.fresh("k")
            shifted = f"{each.name} = {name} {'-' if values[0] < 0 else '+'} {abs(values[0])}".removesuffix(" + 0")
            found = f"({each.name} - ({values[0]})).toNat"
            yield step(f"obtain ⟨{name}, rfl⟩ : ∃ {name} : Nat, {shifted} := ⟨{found}, by omega⟩", 0.75)
            return
    natural = {each: values for each, values in bounded.items() if domain(each) == "Nat"}
    if natural and math.prod(each.stop for each in natural.values()) <= MOST and _is_decided(problem, natural):
        yield ending(f"exact {_decided(problem, natural, _premise(problem, problem.target))}", 0.85)
    choices = [(_survivors(problem, each, values), each) for each, values in bounded.items()]
    for left, each in sorted(choices, key=lambda pair: len(pair[0]))[:2]:
        # With another variable still unbounded, each case would need a bound of its own.
        share = 0.7 if len(bounded) < len(ranges) and len(left) > 3 else 1.0
        yield from (
            replace(move, evidence=share * move.evidence) for move in _cases(problem, each, bounded[each], left)
        )


def bounding(problem: Problem) -> Iterator[Move]:
    """Claims bounds for which there is a certificate."""
    if problem.path[:1] == [BOUND] and problem.target.size <= 4:
        return
    (name,), claims = problem.names.fresh("hb"), []
    for each in _whole_variables(problem)[:4]:
        own = problem.atoms.polynomial(each)
        if domain(each) == "Nat" and not problem.follows(own, True) and _cannot_vanish(problem, each):
            yield step(f"have {name} : 0 < {each.name} := Nat.pos_of_ne_zero (by rintro rfl; grind)", 0.7)
            return
        if (known := _range(problem, each)) is not None and len(known) <= FEW:
            continue
        for sign in (1, -1) if domain(each) == "Int" else (1,):
            if (bound := _bound(problem, own * sign, domain(each) or "")) is None:
                break
            if not problem.follows(constant(2 * abs(bound) + FEW) - own * sign):
                claims.append((bound, f"{each.name} ≤ {bound}" if sign > 0 else f"{-bound} ≤ {each.name}"))
    for rank, (_, claim) in enumerate(sorted(claims)[:2]):
        yield step(f"have {name} : {claim} := ?_", 0.75 - 0.4 * rank, BOUND)


def bounding_exponents(problem: Problem) -> Iterator[Move]:
    """A power that divides a number has no greater exponent than that number allows."""
    lines = []
    for name, fact in problem.facts.items():
        if not (fact.head is EQUAL or fact.symbol.name == "Dvd.dvd") or domain(fact.arguments[0]) != "Nat":
            continue
        multiple, given = maybe(fact.arguments[1], {}), f"(dvd_of_eq {name})" if fact.head is EQUAL else name
        factors = _factors(fact.arguments[0]) if multiple else []
        for at, power in enumerate(factors):
            base = maybe(power.arguments[0], {}) or 0 if power.symbol.name == "HPow.hPow" else 0
            if base < 2 or power.arguments[1] not in problem.variables or _range(problem, power.arguments[1]):
                continue
            exponent, beyond = power.arguments[1].name, next(each for each in count(1) if multiple % base**each)
            others = " * ".join(map(problem.typed, [*factors[:at], *factors[at + 1 :]])) or "1"
            lines += [
                f"have : {exponent} < {beyond} := Nat.lt_of_not_le fun large => absurd",
                f"  ((Nat.pow_dvd_pow {base} large).trans (Nat.dvd_trans ⟨{others}, by ring⟩ {given}))",
                "  (by decide +kernel)",
            ]
    if lines and problem.has_mathlib:
        yield step("\n".join(lines), 0.85, BOUND)


def _factors(term: Term) -> list[Term]:
    return [each for part in term.arguments for each in _factors(part)] if term.symbol.name == "HMul.hMul" else [term]


def listing(problem: Problem) -> Iterator[Move]:
    """A finite set that a hypothesis defines by its members."""
    for name, fact in problem.facts.items() if CLAIM not in problem.path else ():
        claim = Claim.of(fact)
        if not isinstance(fact.head, Binder) or claim.premises or claim.conclusion.head is not EQUAL:
            continue
        member, test = claim.conclusion.arguments
        if member.symbol.name != "Membership.mem" or not member.arguments[0].is_variable:
            continue
        items, element = member.arguments
        if not (items.sort and items.sort.key.startswith("Finset#") and test.variables == (element,)):
            continue
        if domain(element) in ("Rat", "Real"):
            yield from _solutions_listed(problem, name, items, element, test)
            continue
        candidates = range(-1100, 1100) if domain(element) == "Int" else range(2200)
        found = [each for each in candidates if maybe(test, {element: each})]
        if domain(element) in WHOLE and found and max(map(abs, found)) < len(candidates) // 2:
            yield from _listed(problem, name, items, element, test, range(found[0], found[-1] + 1))


def _solutions_listed(problem: Problem, hypothesis: str, items: Term, element: Term, test: Term) -> Iterator[Move]:
    drawn = samples(conjuncts(test), [element], 400, problem.deadline)
    found = {fraction(float(each[element])) for each in drawn}
    if 0 < len(found) <= FEW // 2 and None not in found:
        listed = ", ".join(constant(each).text(str) for each in sorted(each or 0 for each in found))
        name, x = problem.names.fresh("hs", "x")
        members = f"ext {x}\nsimp only [{hypothesis}, Finset.mem_insert, Finset.mem_singleton]\nclear {hypothesis}"
        then = (Move(TIDYING, f"clear {hypothesis}\nsubst {name}"), Move(TIDYING, members))
        yield Move(CLAIM, f"have {name} : {items.name} = {{{listed}}} := ?_", evidence=0.9, then=then)


def _listed(problem: Problem, hypothesis: str, items: Term, element: Term, test: Term, around: range) -> Iterator[Move]:
    assert element.sort
    (name, x), taken = problem.names.fresh("hs", "x"), [each.name for each in problem.shown.locals]
    named, numbers = variable(x, element.sort), problem.type_name(domain(element))
    for condition in islice(
        problem.vocabulary.texts(test.replaced({element: named}), [named], taken, problem.state, "fun"), 1
    ):
        kind, ends = (
            ("range", around.stop) if domain(element) == "Nat" else ("Icc", f"({around[0]} : {numbers}) ({around[-1]})")
        )
        claim = f"have {name} : {items.name} = (Finset.{kind} {ends}).filter ({condition}) := ?_"
        bounded = f"ext {x}\nrw [{hypothesis}, Finset.mem_filter, Finset.mem_{kind}]\n"
        bounded += f"refine (and_iff_right_of_imp ?_).symm\nclear {hypothesis}"
        then = (Move(TIDYING, f"clear {hypothesis}\nsubst {name}"), Move(TIDYING, bounded))
        yield Move(CLAIM, claim, evidence=0.9, then=then)


def _whole_variables(problem: Problem) -> list[Term]:
    return [each for each in problem.variables if domain(each) in WHOLE and each in problem.parts]


def _range(problem: Problem, number: Term, beside: Sequence[Relation] = ()) -> range | None:
    """The values that linear steps leave it, which `omega` can then confirm."""
    own, ends = problem.atoms.polynomial(number), []
    linear = [each for each in (*problem.relations, *beside) if each.domain in WHOLE and each.polynomial.degree == 1]
    for sign in (-1, 1):
        if (end := problem.largest(own * sign, linear)) is None:
            return None
        ends.append(sign * end)
    return range(ends[0], max(ends[0], ends[1]) + 1)


def _bound(problem: Problem, polynomial: Polynomial, numbers: str) -> int | None:
    def holds(bound: int) -> bool:
        return (
            contradiction(problem, [Relation(polynomial - bound - 1, "≥", numbers, problem.denial)], 0.03) is not None
        )

    if (upper := next(filter(holds, TRIED), None)) is None:
        return None
    tried = range(0, upper, max(1, upper // 16))
    return [*tried, upper][bisect_left(tried, True, key=holds)]


def _denying(problem: Problem, unbounded: Sequence[Term]) -> Iterator[Move]:
    """That the target fails may be what bounds a variable."""
    if any(_range(problem, each, problem.denied) is not None for each in unbounded):
        yield step(f"refine Classical.byContradiction fun {problem.denial} => ?_", 0.78)


def _cannot_vanish(problem: Problem, number: Term) -> bool:
    at_zero = (relation(fact, problem.atoms, values={number: constant(0)}) for fact in problem.facts.values())
    return any(each and each.sign == "=" and each.polynomial.number for each in at_zero)


def _is_decidable(term: Term, variables: Sequence[Term] | dict[Term, range]) -> bool:
    plain = all(
        each in variables or (not each.variables and not isinstance(each.head, Binder)) for each in unknowns(term)
    )
    return plain and not any(domain(part) in ("Real", "Complex") for part in term.subterms())


def _is_decided(problem: Problem, ranges: dict[Term, range]) -> bool:
    """Whether the hypotheses about these variables alone give the target."""
    if not _is_decidable(problem.target, ranges):
        return False
    facts = [fact for fact in problem.facts.values() if fact.variables and _is_decidable(fact, ranges)]
    tests = (dict(zip(ranges, row, strict=True)) for row in product(*ranges.values()))
    return all(
        any(maybe(fact, each) is False for fact in facts) or maybe(problem.target, each) is not False for each in tests
    )


def _decided(problem: Problem, ranges: dict[Term, range], conclusion: str) -> str:
    """A proof by the kernel's evaluation. Each hypothesis stands as early as it can, which saves cases."""
    statement, given, bound, waiting = "", [], [], dict(problem.facts)
    for number, values in sorted(ranges.items(), key=lambda pair: pair[1].stop):
        bound.append(number)
        within = _by_omega(problem)
        if values.stop <= LISTED:
            statement += f"∀ {number.name} : Nat, {number.name} < {values.stop} → "
        else:
            statement += f"∀ {number.name} ∈ List.range {values.stop}, "
            within = f"(List.mem_range.2 {within})"
        given += [number.name, within]
        ready = {
            name: waiting.pop(name)
            for name, fact in [*waiting.items()]
            if fact.variables and _is_decidable(fact, bound)
        }
        always = [
            name for name, fact in ready.items() if all(maybe(fact, {number: each}) for each in range(values.stop))
        ]
        if names := [name for name in ready if name not in always]:  # One conjunction needs fewer instances.
            largest = {each: ranges[each].stop for each in bound}
            premises, proofs = zip(*(_for_kernel(problem, name, largest) for name in names), strict=True)
            statement += f"{' ∧ '.join(premises)} → "
            given.append(f"⟨{', '.join(proofs)}⟩" if len(names) > 1 else proofs[0])
    return f"(by decide +kernel : {statement}{conclusion}) {' '.join(given)}"


def _by_omega(problem: Problem) -> str:
    """A bound seldom needs the remainders, and several of them keep `omega` busy."""
    slow = [
        name for name, fact in problem.facts.items() if any(each.symbol.name == "HMod.hMod" for each in fact.subterms())
    ]
    return f"(by clear {' '.join(slow)}; omega)" if len(slow) > 2 else "(by omega)"


def _for_kernel(problem: Problem, name: str, largest: dict[Term, int]) -> tuple[str, str]:
    """A hypothesis and its proof. The kernel would try every divisor of a prime, and not only the small ones."""
    fact = problem.facts[name]
    if fact.symbol.name != "Nat.Prime":
        return _premise(problem, fact), name
    prime, (divisor,) = problem.typed(fact.arguments[0]), problem.names.fresh("d")
    divisors = math.isqrt(min(max([maybe(fact.arguments[0], largest) or 0, *largest.values()]), MOST)) + 1
    return (
        f"(2 ≤ {prime} ∧ ∀ {divisor} < {divisors}, {divisor} ∣ {prime} → {divisor} = 1 ∨ {divisor} = {prime})",
        f"⟨{name}.two_le, fun {divisor} _ => {name}.eq_one_or_self_of_dvd {divisor}⟩",
    )


def _premise(problem: Problem, fact: Term) -> str:
    is_loose = fact.head in (IMPLIES, OR) or (fact.head is EQUAL and fact.arguments[0].kind == "prop")
    return f"({problem.text(fact)})" if is_loose else problem.text(fact)


def _survivors(problem: Problem, number: Term, values: range) -> list[int]:
    if domain(number) == "Int":
        return [*values]
    own = [fact for fact in problem.facts.values() if fact.variables and _is_decidable(fact, [number])]
    return [each for each in values if all(maybe(fact, {number: each}) is not False for fact in own)]


def _cases(problem: Problem, number: Term, values: range, left: Sequence[int]) -> Iterator[Move]:
    filtered = len(left) < len(values)
    if not left:
        yield ending(f"exact False.elim <| {_decided(problem, {number: values}, 'False')}", 0.9)
    elif len(left) <= FEW or (filtered and len(left) <= 3 * FEW):
        options = " ∨ ".join(f"{number.name} = {each}" for each in left)
        if filtered and len(left) > FEW // 2:  # Lean finds no `Decidable` instance for a long disjunction.
            listed = _decided(problem, {number: values}, f"{number.name} ∈ {[*left]}")
            proof = f"by\n  simpa only [List.mem_cons, List.not_mem_nil, or_false] using {listed}"
        else:
            proof = _decided(problem, {number: values}, options) if filtered else "by omega"
        split = f"obtain {' | '.join(['rfl'] * len(left))} : {options} := {proof}"
        yield ending(f"{split}\nall_goals omega", 0.8)
        yield step(split, 0.65) if len(left) <= FEW else ending(f"{split}\nall_goals grind", 0.5)
    elif len(values) <= MANY and "interval_cases n" in problem.available:
        low, high = problem.names.fresh("hlow", "hhigh")
        bounds = f"have {low} : {values[0]} ≤ {number.name} := by omega\n"
        bounds += f"have {high} : {number.name} ≤ {values[-1]} := by omega"
        for closer, evidence in (("omega", 0.55), ("grind", 0.25)):
            yield ending(f"{bounds}\ninterval_cases {number.name} <;> {closer}", evidence * min(1, 50 / len(values)), 2)
