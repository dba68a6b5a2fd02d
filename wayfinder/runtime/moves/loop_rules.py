"""The move that proves a goal about a loop from an invariant. It needs no import: a rule comes with its proof."""

from collections.abc import Callable, Collection, Iterator

from wayfinder.runtime.lemmas.loops.invariants import Invariant
from wayfinder.runtime.lemmas.loops.reading import Loop
from wayfinder.runtime.lemmas.terms import EQUAL, PROOF, Sequent, Term, conjunction
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.runtime.moves.move import Kind, Move

INVARIANT, STARTING = Kind("claim invariant"), Kind("claim loop start")
STEPPING = Kind("claim loop induction", inducts=True)

BRANCHING, GOING_ON = Kind("claim loop branch"), Kind("claim loop step")
RESULT, SEEN = "h_result", "h_seen"  # what the names of two hypotheses start with
_LAZY = {"Bool.and": "(a && b) = if a then b else false", "Bool.or": "(a || b) = if a then true else b"}

_RULES = {
    ("fold", "list"): """\
{α β : Type _} {C : Prop} {f : β → α → β} {xs init r}
    (h : xs.foldl f init = r) (inv : List α → β → Prop)
    (start : inv [] init) (stop : inv xs r → C)
    (step : ∀ seen x rest s, xs = seen ++ x :: rest → inv seen s →
      inv (seen ++ [x]) (f s x)) : C := by
  obtain ⟨seen, rest, s, hx, hs, h⟩ :
      ∃ seen rest s, xs = seen ++ rest ∧ inv seen s ∧ rest.foldl f s = r :=
    ⟨[], xs, init, rfl, start, h⟩
  induction rest generalizing seen s with
  | nil => exact stop (by simpa [hx, ← h] using hs)
  | cons x rest ih => exact ih _ _ (hx.trans (List.append_cons ..)) (step _ _ _ _ hx hs) h""",
    ("fold", "range"): """\
{β : Type _} {C : Prop} {f : β → Nat → β} {a n init r}
    (h : (List.range' a n).foldl f init = r) (inv : Nat → β → Prop)
    (start : inv a init) (stop : inv (a + n) r → C)
    (step : ∀ i s, a ≤ i → i < a + n → inv i s → inv (i + 1) (f s i)) : C := by
  induction n generalizing a init with
  | zero => exact stop (h ▸ start)
  | succ n ih =>
    exact ih h (step _ _ (by omega) (by omega) start)
      (fun hr => stop (Nat.add_right_comm a 1 n ▸ hr :))
      fun i s _ _ => step i s (by omega) (by omega)""",
    ("for", "list"): """\
{α β : Type _} {C : Prop} {f : α → β → Id (ForInStep β)} {xs : List α}
    {init r} (h : (forIn xs init f).run = r) (inv : List α → β → Prop)
    (start : inv [] init) (stop : inv xs r → C)
    (step : ∀ seen x rest s t, xs = seen ++ x :: rest → inv seen s →
      (f x s).run = .yield t → inv (seen ++ [x]) t)
    (exit : ∀ seen x rest s, xs = seen ++ x :: rest → inv seen s →
      (f x s).run = .done r → C) : C := by
  obtain ⟨seen, rest, s, hx, hs, h⟩ :
      ∃ seen rest s, xs = seen ++ rest ∧ inv seen s ∧ (forIn rest s f).run = r :=
    ⟨[], xs, init, rfl, start, h⟩
  induction rest generalizing seen s with
  | nil => exact stop (by simpa [hx, ← h] using hs)
  | cons x rest ih =>
    rw [List.forIn_cons, Id.run_bind] at h
    split at h
    next hf => exact exit _ _ _ _ hx hs (h ▸ hf)
    next hf => exact ih _ _ (hx.trans (List.append_cons ..)) (step _ _ _ _ _ hx hs hf) h""",
    ("for", "range"): """\
{β : Type _} {C : Prop} {f : Nat → β → Id (ForInStep β)} {a n init r}
    (h : (forIn (List.range' a n) init f).run = r) (inv : Nat → β → Prop)
    (start : inv a init) (stop : inv (a + n) r → C)
    (step : ∀ i s t, a ≤ i → i < a + n → inv i s → (f i s).run = .yield t → inv (i + 1) t)
    (exit : ∀ i s, a ≤ i → i < a + n → inv i s → (f i s).run = .done r → C) : C := by
  induction n generalizing a init with
  | zero => exact stop (h ▸ start)
  | succ n ih =>
    rw [List.range'_succ, List.forIn_cons, Id.run_bind] at h
    split at h
    next hf => exact exit a _ (by omega) (by omega) start (h ▸ hf)
    next hf =>
      exact ih h (step _ _ _ (by omega) (by omega) start hf)
        (fun hr => stop (Nat.add_right_comm a 1 n ▸ hr :))
        (fun i s t _ _ => step i s t (by omega) (by omega))
        fun i s _ _ => exit i s (by omega) (by omega)""",
    ("while", ""): """\
{β : Type _} {C : Prop} {f : Unit → β → Id (ForInStep β)} {init r}
    (h : (forIn Lean.Loop.mk init f).run = r) (inv : β → Prop) (size : β → Nat)
    (start : inv init)
    (step : ∀ s t, inv s → (f () s).run = .yield t → inv t ∧ size t < size s)
    (exit : ∀ s, inv s → (f () s).run = .done r → C) : C := by
  induction hn : size init using Nat.strongRecOn generalizing init with | _ n ih
  rw [forIn, Lean.instForInLoopUnitOfMonad] at h
  dsimp only at h
  rw [Lean.Loop.forIn_eq_of_monadTail, Id.run_bind] at h
  split at h
  next hf => exact exit _ start (h ▸ hf)
  next hf => exact ih _ (hn ▸ (step _ _ start hf).2) h (step _ _ start hf).1 rfl""",
}

Texts = Callable[[Term, list[Term], str], list[str]]  # of a term under binders of a kind: plain, and with more types
Fresh = Callable[..., list[str]]


def moves(invariant: Invariant, vocabulary: Vocabulary, texts: Texts, fresh: Fresh) -> Iterator[Move]:
    """The same move in two forms, of which the second has more types written out."""
    write = _of_call if invariant.loop.kind == "call" else _of_iteration
    for form in (0, -1):

        def text(term: Term, variables: list[Term], kind: str = "fun") -> str:
            return (texts(term, variables, kind) or ["?"])[form]  # noqa: B023

        yield write(invariant, vocabulary, text, fresh)


def going_on(goal: Sequent | None, hypotheses: Collection[str]) -> Iterator[Move]:
    """In a case of a function's induction: if it calls itself, the invariant has to hold of that call."""
    facts = goal.facts if goal else {}
    equation, seen = (
        next((name for name in reversed([*facts]) if name.startswith(stem)), None) for stem in (RESULT, SEEN)
    )
    if not (equation and hypotheses and facts[equation].head is EQUAL):
        return
    value = facts[equation].arguments[0]
    if value.symbol.name in _LAZY:
        yield Move(
            BRANCHING,
            f"rw [show ∀ a b : Bool, {_LAZY[value.symbol.name]} by decide] at {equation}\nsplit at {equation}",
        )
    elif value.symbol.name == "cond":
        yield Move(BRANCHING, f"rw [Bool.cond_eq_ite] at {equation}\nsplit at {equation}")
    for name in sorted(hypotheses) if value.symbol.is_recursive else ():
        further = f" _ ({seen}.trans (List.append_cons ..))" if seen else ""
        for given in dict.fromkeys([further, ""]):
            yield Move(GOING_ON, f"apply {name}{given} <;> clear {name}")
    yield Move(GOING_ON, f"clear {' '.join(sorted(hypotheses))}")


def _of_call(invariant: Invariant, vocabulary: Vocabulary, text: Callable[..., str], fresh: Fresh) -> Move:
    """Puts any state that meets the invariant in place of the first, and goes on by the function's own induction."""
    loop = invariant.loop
    assert loop.general and loop.call.sort
    result, equation, reached = fresh("result", RESULT, "invariant")
    proofs = [
        new.arguments[0]
        for old, new in zip(loop.call.arguments, loop.general.arguments, strict=True)
        if new.head is PROOF and old != new
    ]
    parts = [*_split(loop, vocabulary), *proofs, *invariant.conjuncts]
    names = fresh(*[SEEN] * len(loop.place[:1]), *["inv"] * (len(parts) - len(loop.place[:1])))
    statement = text(conjunction([*parts, EQUAL(loop.general, loop.call)]), loop.variables, "any")
    firsts = ["[]", "_", *"_" * len(loop.state), "rfl"] if loop.place else [*"_" * len(loop.state)]
    given = ", ".join([*firsts, *["?_"] * (len(parts) - len(loop.place[:1])), "rfl"])
    pattern = ", ".join([*(each.name for each in loop.variables), *names, equation])
    general = text(loop.general, loop.variables).partition(" =>")[2].strip() or loop.call.symbol.written
    induction = [
        f"obtain ⟨{pattern}⟩ := {reached}",
        f"generalize {text(loop.call, [])} = {result} at *",
        f"fun_induction {general}" + (f" generalizing {loop.place[0].name}" if loop.place else ""),
    ]
    then = Move(STEPPING, "\n".join(induction)), Move(STARTING, f"refine ⟨{given}⟩")
    return Move(INVARIANT, f"have {reached} : {statement} := ?_", then=then)


def _split(loop: Loop, vocabulary: Vocabulary) -> list[Term]:
    joined = vocabulary.applied("(· ++ ·)", *loop.place) if loop.place else None
    return [EQUAL(loop.extent[0], joined)] if joined else []


def _of_iteration(invariant: Invariant, vocabulary: Vocabulary, text: Callable[..., str], fresh: Fresh) -> Move:
    loop = invariant.loop
    rule, result, equation = fresh(f"{loop.kind}_rule", "result", "h_result")
    items = loop.call.arguments[2 if loop.kind == "fold" else 0]
    over = "Lean.Loop.mk" if loop.kind == "while" else f"({text(items, [])})"
    call = f"List.foldl _ _ {over}" if loop.kind == "fold" else f"Id.run (forIn {over} _ _)"
    variables = [*loop.place[:1], *loop.state]
    given = [
        text(conjunction(invariant.conjuncts), variables),
        *([text(invariant.measure, variables)] if invariant.measure else []),
    ]
    lines = [
        f"generalize {equation} : {call} = {result} at *",
        *[f"rw [List.range_eq_range'] at {equation}"] * (items.symbol.name == "List.range"),
        f"have {rule} {_RULES[loop.kind, loop.over]}",
        f"apply {rule} {equation} {' '.join(f'({each})' for each in given)} <;> clear {rule} {equation}",
    ]
    return Move(INVARIANT, "\n".join(lines))
