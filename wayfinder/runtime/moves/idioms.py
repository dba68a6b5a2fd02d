"""What Lean's library needs to be told, for goals about its arrays, lists, strings and numbers.

A table's key names the constants that a goal must have; `a|b` is either one.
"""

from collections.abc import Iterator
from typing import TypeVar

from wayfinder.runtime.lean.backend import Goal
from wayfinder.runtime.lemmas.loops.material import is_element
from wayfinder.runtime.lemmas.terms import EQUAL, FALSE, NOT, Binder, Claim, Sequent, Term
from wayfinder.runtime.moves.indices import sets_grind_off
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names

T = TypeVar("T")
IDIOM = Kind("claim idiom")
# What the names of their functions start with.
OF_PROGRAMS = ("Array.", "GetElem", "String.", "ForIn", "List.foldl", "List.mergeSort", "List.eraseDups", "List.range")
INDEXED = "GetElem.getElem|GetElem?.getElem?|GetElem?.getElem!"
WORDS = [f"{sign}Int{width}" for sign in ("U", "") for width in (8, 16, 32, 64)]
SIGNS = (
    *("pos", "neg_of_pos_of_neg", "neg_of_neg_of_pos", "pos_of_neg_of_neg"),
    *("nonneg", "nonpos_of_nonneg_of_nonpos", "nonpos_of_nonpos_of_nonneg", "nonneg_of_nonpos_of_nonpos"),
)
_TAKING = {"find?": "_ _", "findIdx?": "_ _", "idxOf?": "_ _", "min?": "_", "max?": "_"}
SEARCHES = {f"{kind}.{name}": blanks for kind in ("List", "Array") for name, blanks in _TAKING.items()}
BY_SUCCESSOR = ("List.take", "List.range", "List.replicate", "HPow.hPow")  # Their lemmas are about `n + 1`.
HEADS = ("List.head?", "List.head", "List.head!", "List.headD")
BOUNDS = {"LE.le": "{}", "LT.lt": "(Nat.succ_le_of_lt {})"}  # a hypothesis as a proof of `≤`

# Which argument is the array, for the functions that are best understood through its list.
OVER_ARRAYS = {
    "ForIn.forIn": 0,
    "Array.foldl": 2,
    "Array.foldr": 2,
    "Array.sum": 0,
    "Array.count": 1,
    "Array.countP": 1,
}
# The library has lemmas only for the new name, and to write the old one anywhere but in `delta` draws a warning.
RENAMED = {"String.mk": "String.ofList", "String.data": "String.toList", "List.asString": ""}
NOTATIONS = {
    f"{word}.{name}": sign for word in WORDS for name, sign in (("xor", "^^^"), ("land", "&&&"), ("lor", "|||"))
}

FOR_SIMP = {
    "List.isPerm": "List.isPerm_iff",
    "String.length": "← String.length_toList",
    "Array.all": "Array.all_iff_forall",
    "Array.any": "Array.any_iff_exists",
    "Array.eraseIdx!": "Array.eraseIdx!",
    "Array.insertIdx!": "Array.insertIdx!",
    "List.Pairwise HAppend.hAppend": "List.pairwise_append",
    "List.Nodup HAppend.hAppend": "List.nodup_append",
    "String.any": "String.any",
    "Dvd.dvd HMod.hMod Nat": "Nat.dvd_iff_mod_eq_zero",
    "Dvd.dvd HMod.hMod Int": "Int.dvd_iff_emod_eq_zero",
    "List.idxOf HAppend.hAppend": "List.idxOf_append",
    "HSub.hSub And Nat": "Nat.sub_eq_zero_iff_le, ← Nat.le_antisymm_iff",
    "HSub.hSub And Int": "Int.sub_eq_zero",
    "List.take HAdd.hAdd": "List.take_add_one, -List.take_append_getElem",
    "List.Perm": "List.perm_iff_count",
    "List.zipIdx": "List.mk_mem_zipIdx_iff_getElem?",
    "List.min?": "List.min?_eq_some_iff",
    "List.max?": "List.max?_eq_some_iff",
    f"List.drop {INDEXED}": "-List.getElem_cons_drop",
}
FOR_GRIND = {
    "Id.run": "Id.run_pure",
    "List.Perm Membership.mem": "List.Perm.mem_iff",
    "List.Perm List.length": "List.Perm.length_eq",
    f"List.Pairwise {INDEXED}": "List.pairwise_iff_getElem",
    "List.eraseDups Membership.mem": "List.mem_eraseDups",
    "List.take": "List.take_of_length_le",
    "List.drop": "List.drop_of_length_le",
    "Array.eraseIdx!": "Array.eraseIdx!",
    f"List.idxOf {INDEXED}": "List.idxOf, List.findIdx_getElem, List.not_of_lt_findIdx",
    f"List.findIdx {INDEXED}": "List.findIdx_getElem, List.not_of_lt_findIdx",
    "Char.toUpper Char.isLower": "Char.toUpper, Char.isLower",
    "Char.toLower Char.isUpper": "Char.toLower, Char.isUpper",
    "Nat.gcd HMod.hMod": "Nat.gcd_rec, Nat.gcd_comm",
    "HMul.hMul LE.le|LT.lt Nat": "Nat.le_mul_self",
}
# Other forms of a goal, which may or may not be better.
REWRITES = {
    f"List.drop HAdd.hAdd {INDEXED}": ("rw", "List.drop_eq_getElem_cons (by grind)"),
    "List.range HAdd.hAdd": ("simp", "List.range_succ"),
    "List.range' HAdd.hAdd": ("simp", "List.range'_concat"),
    "List.replicate HAdd.hAdd": ("simp", "List.replicate_succ"),
    f"Membership.mem List {INDEXED}": ("simp only", "List.forall_mem_iff_forall_getElem"),
    f"Membership.mem Array {INDEXED}": ("simp only", "Array.mem_iff_getElem"),
    f"List.Pairwise {INDEXED}|List.take": ("simp only", "List.pairwise_iff_getElem"),
    f"List.find? {INDEXED}": ("simp only", "List.find?_eq_some_iff_getElem"),
    "List.find? List.zipIdx": (
        "simp only",
        "List.find?_eq_some_iff_getElem, List.find?_eq_none, List.forall_mem_iff_forall_getElem",
    ),
    f"Membership.mem List Not {INDEXED}": ("simp only", "List.mem_iff_getElem"),
    f"List.takeWhile {INDEXED}": ("simp only", "List.takeWhile_eq_take_findIdx_not"),
    "List.Perm List.filter HAppend.hAppend": ("simp", "Function.comp_def, List.filter_append_perm"),
    "Char.toNat Char.isLower|Char.isUpper|Char.isDigit|Char.isAlpha|LE.le": (
        "simp",
        "Char.isLower, Char.isUpper, Char.isDigit, Char.isAlpha, Char.le_def, UInt32.le_iff_toNat_le",
    ),
    f"List.cons HAdd.hAdd LT.lt {INDEXED}": ("simp only", "Nat.forall_lt_succ_left, Nat.exists_lt_succ_left"),
    "List.findIdx?": ("simp only", "List.findIdx?_eq_some_iff_getElem"),
    "Array.findIdx?": ("simp only", "Array.findIdx?_eq_some_iff_getElem"),
    "List.takeWhile|List.dropWhile HAppend.hAppend": (
        "simp +contextual",
        "*, List.takeWhile_append_of_pos, List.dropWhile_append_of_pos",
    ),
    "String Eq": ("simp", "← String.toList_inj"),
    **{f"{word} Eq": ("simp", f"← {word}.toBitVec_inj") for word in WORDS},
}
_PALINDROME = """\
{α : Type} (l : List α) : l = l.reverse ↔ ∀ i < l.length, l[i]? = l[l.length - 1 - i]? := by
  rw [List.ext_getElem?_iff]
  refine forall_congr' fun i => ?_
  by_cases h : i < l.length <;> simp [List.getElem?_reverse, -getElem?_pos, h] <;> grind"""
_WITHOUT_REPEATS = """\
{α : Type} [BEq α] [LawfulBEq α] (l : List α) (x : α) :
    (l ++ [x]).eraseDups = l.eraseDups ++ if x ∈ l then [] else [x] := by
  split <;> simp [List.eraseDups_append, List.removeAll, List.eraseDups_cons, *]"""
_BY_INDEX = {
    part: f"""\
{{α : Type}} (l : List α) (k : Nat) (p : α → Prop) :
    (∀ x ∈ l.{part} k, p x) ↔ ∀ i (h : i < l.length), {limit} → p l[i] := by
  simp only [List.mem_{part}_iff_getElem]
  exact ⟨fun h i _ _ => h _ ⟨{place}, by omega, {same}⟩,
    fun h _ ⟨_, _, e⟩ => e ▸ h _ (by omega) (by omega)⟩"""
    for part, limit, place, same in (("take", "i < k", "i", "rfl"), ("drop", "k ≤ i", "i - k", "by congr; omega"))
}
_COUNTING = """\
{α : Type} (p : α → Prop) [DecidablePred p] (l : List α) (n : Nat) :
    l.foldl (fun n x => if p x then n + 1 else n) n = n + (l.filter fun x => p x).length := by
  induction l generalizing n <;> grind"""


def for_simp(goal: Goal) -> list[str]:
    return [*dict.fromkeys(lemma for lemmas in _chosen(FOR_SIMP, goal) for lemma in _listed(lemmas))]


def for_grind(goal: Goal) -> list[str]:
    return [*dict.fromkeys(lemma for lemmas in _chosen(FOR_GRIND, goal) for lemma in _listed(lemmas))]


def is_linear(goal: Sequent) -> bool:
    return not any(map(_is_product, goal.subterms()))


def preparing(goal: Goal, sequent: Sequent, names: Names) -> Iterator[Move]:
    """Steps that lose nothing."""
    present = _symbols(goal)
    for old, new in RENAMED.items():
        if old in present:
            yield Move(IDIOM, f"delta {old} at *" + (f"\nsimp only [← {new}.eq_1] at *" if new else ""))
    if any(_is_palindrome(part) for part in sequent.subterms()) and not present.isdisjoint(("Bool", "Bool.true")):
        yield _with_lemma(names, "palindrome", _PALINDROME)
    folds = [part for part in sequent.subterms() if part.symbol.name == "List.foldl" and not part.is_free]
    if any(part.kind == "nat" for part in folds):  # No invariant can be stated for a loop under a binder.
        yield _with_lemma(names, "foldl_count", _COUNTING)
    if any(part.symbol.name == "List.eraseDups" and _is_concat(part.arguments[-1]) for part in sequent.subterms()):
        yield _with_lemma(names, "eraseDups_concat", _WITHOUT_REPEATS)
    within = {part.arguments[0].symbol.name for part in sequent.subterms() if part.symbol.name == "Membership.mem"}
    for cut in _BY_INDEX if not present.isdisjoint(INDEXED.split("|")) else ():
        if f"List.{cut}" in within:
            yield _with_lemma(names, f"forall_mem_{cut}", _BY_INDEX[cut])
    if "Id.run" in present and present.isdisjoint(("ForIn.forIn", "ForIn'.forIn'", "Bind.bind", "Pure.pure")):
        yield Move(IDIOM, "simp only", ("Id.run",), " at *")
    is_plain = not any(each.is_nearby and each.is_recursive for each in sequent.symbols())
    if is_plain and not present.isdisjoint(("match", "Option.getD", "Option.get!", "Option.map")):
        for search in sorted(SEARCHES.keys() & goal.symbols):  # Whether it finds something decides the rest.
            equation, result = names.fresh("h", "found")
            yield Move(IDIOM, f"generalize {equation} : {search} {SEARCHES[search]} = {result}\ncases {result}")
    if "ForIn'.forIn'" in present:  # Without its proofs, `for h : i in` is a plain loop.
        yield Move(IDIOM, "simp only [← getElem!_pos]\nsimp only [forIn'_eq_forIn]")
    for name in sorted(present & NOTATIONS.keys()):
        yield Move(IDIOM, f"simp only [show ∀ a b, {name} a b = a {NOTATIONS[name]} b from fun _ _ => rfl] at *")
    for kind, interval, end in (("Rco", "a...b", "b"), ("Rcc", "a...=b", "b + 1")):
        if {f"Std.{kind}.mk", "ForIn.forIn"} <= present:
            listed, counted = names.fresh("listed", "counted")
            yield Move(
                IDIOM,
                f"have {listed} {{β}} (r : Std.{kind} Nat) (s : β) f : forIn (m := Id) r s f = forIn r.toList s f :=\n"
                f"  Std.{kind}.forIn'_eq_forIn'_toList\n"
                f"have {counted} (a b : Nat) : ({interval}).toList = List.range' a ({end} - a) := by\n"
                f"  apply List.ext_getElem <;> simp [Std.{kind}.getElem_toList_eq]\n"
                f"simp only [{listed}, {counted}]\nclear {listed} {counted}",
            )
    for part in sequent.subterms():
        if part.symbol.name == "List.tail" and part.arguments[0] in sequent.variables:
            yield Move(IDIOM, f"cases {part.arguments[0].name}")
        for each in part.arguments[OVER_ARRAYS[part.symbol.name] :][:1] if part.symbol.name in OVER_ARRAYS else ():
            if each in sequent.variables and each.kind == "array":
                yield Move(IDIOM, f"obtain ⟨{each.name}⟩ := {each.name}")


def steps(goal: Goal, sequent: Sequent, names: Names) -> Iterator[tuple[float, Move]]:
    """Guesses, each with its cost."""
    location = f" at {' '.join(fact.name for fact in names.facts)} ⊢" if names.facts else ""
    for tactic, lemmas in _chosen(REWRITES, goal):
        yield 0.45, Move(IDIOM, tactic, tuple(_listed(lemmas)), "" if "*" in lemmas or tactic == "rw" else location)
    kind = sequent.target.arguments[0].kind if sequent.target.head is EQUAL else None
    if kind in ("list", "array") and not _symbols(goal).isdisjoint([*INDEXED.split("|"), "List.take"]):
        yield 0.6, Move(IDIOM, "apply List.ext_getElem" if kind == "list" else "apply Array.ext")
    firsts = (part.arguments[0] for part in sequent.target.subterms() if part.symbol.name in HEADS)
    for each in [each for each in firsts if each in sequent.variables][:1]:
        yield 0.3, Move(IDIOM, f"cases {each.name}")
    if goal.head == "List.Pairwise" and sequent.target.arguments[-1:] and sequent.target.arguments[-1].is_variable:
        yield 0.5, Move(IDIOM, "apply List.pairwise_of_forall_mem_list")
    if goal.head == "Exists" and {"HMul.hMul", "HMod.hMod"} <= _symbols(goal):
        for number, lemma in (("Int", "dvd_of_emod_eq_zero"), ("Nat", "dvd_of_mod_eq_zero")):
            yield from [(0.3, Move(IDIOM, f"apply {number}.{lemma}"))] * (number in goal.symbols)
    for name, fact in sequent.facts.items() if "List.length" in goal.symbols else ():
        if (
            fact.head is EQUAL
            and fact.arguments[1].symbol.name == "HAppend.hAppend"
            and fact.arguments[0].kind == "list"
        ):
            yield 0.1, Move(IDIOM, f"have := congrArg List.length {name}\ngrind", finishing=True)
    if goal.head == "Exists" and "HPow.hPow" in goal.symbols:
        exponents = [each.name for each in sequent.variables if each.kind == "nat"][::-1][:2]
        yield from (
            (0.3, Move(IDIOM, f"exact ⟨{each}, by grind⟩", finishing=True))
            for each in ("0", *(f"{name} + 1" for name in exponents))
        )
    yield from _of_hypotheses(sequent)
    yield from _of_numbers(sequent, names)
    if not _symbols(goal).isdisjoint(INDEXED.split("|")):
        yield from _of_indices(goal, sequent, names)


def _of_hypotheses(goal: Sequent) -> Iterator[tuple[float, Move]]:
    numbers = [each.name for each in goal.variables if each.kind == "nat"]
    for name, fact in goal.facts.items():
        if (
            fact.symbol.name == goal.target.symbol.name == "List.Pairwise"
            and fact.arguments[-1] == goal.target.arguments[-1]
        ):
            yield 0.1, Move(IDIOM, f"exact {name}.imp_of_mem (by grind)", finishing=True)
        if fact.head is EQUAL and [each.symbol.name for each in fact.arguments] == ["List.find?", "Option.some"]:
            # That it is the first seldom matters.
            yield (
                0.1,
                Move(IDIOM, f"replace {name} := And.intro (List.mem_of_find?_eq_some {name}) (List.find?_some {name})"),
            )
        if not (isinstance(fact.head, Binder) and fact.head.kind == "all"):
            continue
        claim = Claim.of(fact)
        # An inner loop gets an invariant of its own only once its call stands outside every binder.
        inner = any(part.symbol.is_nearby and part.symbol.is_recursive and not part.is_free for part in fact.subterms())
        if inner and fact.head.variable.sort.kind == "nat" and len(claim.premises) == 1 and "ih" not in name:
            yield from ((0.3, Move(IDIOM, f"replace {name} := {name} {each} (by omega)")) for each in numbers[::-1][:3])
        # What a last case of a `match` knows is that the earlier patterns did not fit.
        parts = (*claim.premises, *claim.conclusion.arguments[:1]) if claim.conclusion.head in (NOT, FALSE) else ()
        matched = [each.arguments[0] for each in parts if each.head is EQUAL and each.arguments[1].is_built]
        if 0 < len(names := [each.name for each in matched if each in goal.variables]) <= 2:
            yield 0.3, Move(IDIOM, " <;> ".join(f"cases {each}" for each in names))


def _is_palindrome(term: Term) -> bool:
    return (
        term.head is EQUAL
        and term.arguments[1].symbol.name == "List.reverse"
        and term.arguments[1].arguments == term.arguments[:1]
    )


def _is_concat(term: Term) -> bool:
    last = term.arguments[1] if term.symbol.name == "HAppend.hAppend" else term
    return last is not term and last.symbol.name == "List.cons" and last.arguments[1].symbol.name == "List.nil"


def _with_lemma(names: Names, stem: str, lemma: str) -> Move:
    (name,), facts = names.fresh(stem), "".join(f"{fact.name} " for fact in names.facts)
    return Move(IDIOM, f"have {name} {lemma}\nsimp only [{name}]{f' at {facts}⊢' if facts else ''}\nclear {name}")


def _of_indices(goal: Goal, sequent: Sequent, names: Names) -> Iterator[tuple[float, Move]]:
    """The newest index is a case of its own, an element has an index, and an index may be the witness."""
    numbers = [each for each in sequent.variables if each.kind == "nat"]
    looked_up = {part.arguments[1] for part in sequent.target.subterms() if is_element(part)}.intersection(numbers)
    members: dict[Term, str] = {}  # each with the proof that it has an index
    for fact in names.facts:
        term = sequent.facts.get(fact.name)
        if not term or len(term.arguments) != 2:
            continue
        first, second = term.arguments
        if term.symbol.name in BOUNDS and {first, second} <= looked_up and sets_grind_off(sequent):
            yield 0.3, Move(IDIOM, f"induction {second.name}")  # from neighbours to any two elements
        if (
            term.symbol.name == "LT.lt"
            and first in numbers
            and second.is_built
            and second.arguments[1:]
            and first in sequent.target.variables
        ):
            yield 0.35, Move(IDIOM, f"obtain {fact.name} | rfl := Nat.lt_succ_iff_lt_or_eq.1 {fact.name}")
        elif (
            term.head is EQUAL and first.symbol.name == "HAdd.hAdd" and all(each in numbers for each in first.arguments)
        ):
            one, other = (each.name for each in first.arguments)
            yield 0.3, Move(IDIOM, f"obtain rfl : {other} = {fact.type.partition(' = ')[2]} - {one} := by omega")
        elif term.symbol.name == "Membership.mem" and second.is_variable and first.kind in ("list", "array"):
            members.setdefault(second, f"{first.kind.title()}.mem_iff_getElem.1 {fact.name}")
    places = iter(names.fresh(*["k", "hk"] * len(members)))
    if lines := [f"obtain ⟨{next(places)}, {next(places)}, rfl⟩ := {proof}" for proof in members.values()]:
        yield 0.35, Move(IDIOM, "\n".join(lines))
    for part in dict.fromkeys(filter(is_element, sequent.target.subterms())):
        if part.arguments[0].symbol.name == "List.cons" and part.arguments[1] in numbers:
            yield 0.35, Move(IDIOM, f"cases {part.arguments[1].name}")
    if "GetElem?.getElem?" in goal.symbols and names.facts:  # The bounds among the hypotheses decide a lookup.
        yield 0.4, Move(IDIOM, "simp", tuple(fact.name for fact in names.facts))
    if {"Option.toList", "GetElem?.getElem?"} <= {*goal.symbols}:
        yield 0.2, Move(IDIOM, "simp only [getElem?_def]\nsplit")
    for each in numbers[::-1][:3] if goal.head == "Exists" else ():
        yield 0.5, Move(IDIOM, f"refine ⟨{each.name}, ?_⟩")


def _of_numbers(goal: Sequent, names: Names) -> Iterator[tuple[float, Move]]:
    """`grind` knows rings and linear arithmetic, so truncation, halving and products of bounds are spelled out."""
    parts = [*goal.subterms()]
    products = [each for each in parts if _is_product(each)]
    factors = [
        each for each in goal.variables if each.kind == "nat" and any(each in part.variables for part in products)
    ]
    for each in factors[:2]:
        if any(part.symbol.name == "HSub.hSub" and each in part.arguments[0].variables for part in parts):
            yield 0.4, Move(IDIOM, f"rcases {each.name} with _ | _ | {each.name} <;> grind", finishing=True)
        if any(
            part.symbol.name == "HDiv.hDiv" and part.arguments[0] == each and part.arguments[1].symbol.number == 2
            for part in parts
        ):
            (half,), name = names.fresh("half"), each.name
            split = f"obtain ⟨{half}, rfl | rfl⟩ : ∃ k, {name} = 2 * k ∨ {name} = 2 * k + 1 := ⟨{name} / 2, by omega⟩"
            powers = "Nat.mul_add_div, Nat.pow_succ, Nat.pow_mul, Int.pow_succ, Int.pow_mul"
            yield 0.5, Move(IDIOM, f"{split}\nall_goals try simp [{powers}] at *")
    lowered = {
        part.arguments[0] for part in parts if part.symbol.name == "HSub.hSub" and part.arguments[1].symbol.number == 1
    }
    counted = {inner for part in parts if part.symbol.name in BY_SUCCESSOR for inner in part.arguments}
    for each in [each for each in goal.variables if each.kind == "nat" and each in lowered & counted][:1]:
        yield 0.2, Move(IDIOM, f"cases {each.name}")
    of_two = [
        each
        for each in dict.fromkeys(products)
        if each.kind == "int" and all(part in goal.variables for part in each.arguments)
    ]
    for each in of_two[:1] if any(part.symbol.name in BOUNDS for part in parts) else ():
        signs = [f"have := @Int.mul_{rule} {' '.join(part.name for part in each.arguments)}" for rule in SIGNS]
        yield 0.5, Move(IDIOM, "\n".join([*signs, "grind"]), finishing=True)
    bounds = [
        (name, fact)
        for name, fact in goal.facts.items()
        if fact.symbol.name in BOUNDS and not any(map(_is_product, fact.subterms()))
    ]
    scaled = [
        f"have := Nat.mul_le_mul_right {each.name} {BOUNDS[fact.symbol.name].format(name)}"
        for name, fact in bounds
        for each in factors[:3]
        if fact.arguments[0].sort is each.sort
    ]
    if scaled and any(part.symbol.name in BOUNDS for part in goal.target.subterms()):
        yield 0.5, Move(IDIOM, "\n".join([*scaled[:6], "grind"]), finishing=True)


def _is_product(term: Term) -> bool:
    if term.symbol.name == "HPow.hPow":
        return bool(term.arguments[0].variables)
    return term.symbol.name == "HMul.hMul" and all(each.variables for each in term.arguments)


def _symbols(goal: Goal) -> set[str]:
    return {*goal.symbols, *(symbol for fact in goal.facts for symbol in fact.symbols)}


def _chosen(table: dict[str, T], goal: Goal) -> list[T]:
    present = _symbols(goal)
    return [value for key, value in table.items() if all(present.intersection(each.split("|")) for each in key.split())]


def _listed(lemmas: str) -> list[str]:
    return lemmas.split(", ")
