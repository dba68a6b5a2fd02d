"""Moves that follow a goal's shape: introductions, cases, induction, extensionality, witnesses and cuts."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from wayfinder.runtime.lean.backend import Goal, Local
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.moves.situation import Situation

_CONDITIONALS = {"ite", "dite", "match"}
_RELATIONS = ("Eq", "Ne", "LE.le", "LT.lt", "GE.ge", "GT.gt", "Not", "∀", "Iff")
_NUMBERS = ("Nat", "Int")
MOST = 4  # of each kind of move on one goal
WITNESS = Kind("witness", may_falsify=True)
INDUCTIONS = GENERAL_INDUCTION, FUN_INDUCTION, FACT_INDUCTION, INDUCTION, FUN_CASES = [  # the likeliest first
    Kind(name, inducts=True)
    for name in ("induction general", "fun_induction", "induction fact", "induction", "fun_cases")
]


def structural(here: Situation) -> Iterator[Move]:
    goal, names = here.goal, here.names
    moves = [*_on_target(goal, names, here.available), *_on_variables(goal, names), *_on_facts(goal, names)]
    moves += _on_results(goal, names)
    counts: dict[Kind, int] = {}
    for move in moves:
        counts[move.kind] = rank = counts.get(move.kind, -1) + 1
        if rank < MOST or move.kind == WITNESS:
            yield replace(move, rank=rank)


def _on_target(goal: Goal, names: Names, available: Collection[str]) -> Iterator[Move]:
    head = goal.head
    if head == "∀":
        yield Move(Kind("intro", introduces=True), f"intro {' '.join(names.fresh(*goal.binders or 'x'))}")
        return
    if head in ("Not", "Ne"):
        yield Move(Kind("intro not"), f"intro {names.fresh('h')[0]}")
    elif head in ("And", "Iff"):
        yield Move(Kind("constructor"), "constructor")
    elif head == "Or":
        yield from (Move(Kind("choose side", may_falsify=True), side) for side in ("left", "right"))
    elif head == "Exists":
        yield from _witnesses(goal, names)
    elif head == "Eq":
        yield Move(Kind("ext", introduces=True), "ext")
        yield Move(Kind("ext once"), "ext1")
        if any(symbol.startswith("Quot") for symbol in goal.symbols) or goal.own:
            yield Move(Kind("same class"), "apply Quot.sound", evidence=1.0 if "Quot.mk" in goal.symbols else 0.3)
        yield Move(Kind("congr", evaluates=True, may_falsify=True), "congr 1")
    else:
        yield Move(Kind("intro hidden"), f"intro {names.fresh('x')[0]}")
        yield Move(Kind("constructor hidden", evaluates=True, may_falsify=True), "constructor")
    if not _CONDITIONALS.isdisjoint(goal.symbols):
        yield Move(Kind("split"), "split")
    for function in goal.calls:
        yield Move(FUN_INDUCTION, f"fun_induction {function}", evidence=1.0 if function in goal.own else 0.4)
    for function in goal.definitions:
        yield Move(Kind("unfold"), f"unfold {function}", evidence=1.0 if function in goal.own else 0.4)
    for function in goal.own[:2]:
        yield Move(FUN_CASES, f"fun_cases {function}")
    fresh = names.fresh("h")[0]
    for condition in goal.conditions:
        yield Move(Kind("by_cases"), f"by_cases {fresh} : {names.written(condition)}")
        yield Move(Kind("have", may_falsify=True), f"have {fresh} : {names.written(condition)} := ?_", evidence=0.5)
    for condition in goal.switches:
        yield Move(Kind("split"), f"cases {fresh} : {names.written(condition)}")
    if head != "False":
        if "by_contra h" in available:
            yield Move(Kind("by_contra"), f"by_contra {fresh}")
        if names.facts:
            yield Move(Kind("exfalso", may_falsify=True), "exfalso")


def _witnesses(goal: Goal, names: Names) -> Iterator[Move]:
    yield Move(Kind("open witness"), "apply Exists.intro")
    yield Move(Kind("open witness"), "exact ⟨_, rfl⟩", finishing=True)
    data = [local for local in reversed(names.locals) if not local.is_proof and not local.is_type]
    numbers = [local.name for local in data if local.head in _NUMBERS][:3]
    terms = [local.name for local in data[:4]]
    terms += [f"{a} - {b}" for a in numbers for b in numbers if a != b]
    terms += ["0", "1", *(f"{number} + 1" for number in numbers), "[]"]
    terms += [f"{a} {sign} {b}" for a in numbers for b in numbers if a < b for sign in "+*"]
    for term in terms:
        yield Move(WITNESS, f"refine ⟨{term}, ?_⟩")
    for fact in names.facts[-3:]:
        yield Move(WITNESS, f"refine ⟨_, {fact.name}, ?_⟩")


def induction_on(local: Local, goal: Goal, names: Names) -> str:
    """Generalising whatever else may change from one step to the next."""
    inside = [names.by_printed.get(name) for name in local.uses]
    others = [each.name for each in _variables(goal, names) if each is not local and each.head != "∀"]
    varied = " ".join(name for name in others if name not in inside)
    return f"induction {local.name}" + f" generalizing {varied}" * bool(varied)


def _variables(goal: Goal, names: Names) -> list[Local]:
    """Those that the target or a hypothesis mentions."""
    mentions = [names.by_printed.get(name) for name in goal.uses]
    in_facts = {names.by_printed.get(name) for fact in names.facts for name in fact.uses}
    data = [local for local in names.locals if not local.is_proof and not local.is_type and local.value is None]
    present = [local for local in data if local.name in mentions or local.name in in_facts]
    # What recursion runs on is seldom a number when there is a list or a tree, and it stands in the goal often.
    return sorted(present, key=lambda local: (local.head in _NUMBERS, -mentions.count(local.name)))


def _on_variables(goal: Goal, names: Names) -> Iterator[Move]:
    present = _variables(goal, names)
    inductive = [
        local
        for local in present
        if local.constructors or (local.constructors is None and local.head not in (None, "∀"))
    ]
    records = [local for local in inductive if local.constructors == 1 and not local.recursive]
    if len(records) > 1:
        yield Move(Kind("destruct all"), "; ".join(f"cases {local.name}" for local in records[:4]) + "\nsubst_vars")
    for local in inductive:
        evidence = 0.5 if local.head in _NUMBERS else 1.0
        if local in records:
            yield Move(Kind("destruct"), f"cases {local.name}\nsubst_vars")
        else:
            yield Move(Kind("cases"), f"cases {local.name}", evidence=evidence)
        if local.recursive or local.constructors is None:
            yield Move(INDUCTION, f"induction {local.name}", evidence=evidence)
            yield Move(GENERAL_INDUCTION, induction_on(local, goal, names), evidence=evidence)
    for head in dict.fromkeys(local.head for local in inductive if local not in records):
        if 2 <= len(alike := [local for local in inductive if local.head == head and head not in _NUMBERS]) <= 3:
            yield Move(Kind("cases all"), " <;> ".join(f"cases {local.name}" for local in alike))
    for local in present:
        if local.constructors is None and local.head not in (None, "∀"):  # a quotient, with an eliminator of its own
            yield Move(Kind("induction quotient"), f"induction {local.name} using Quotient.inductionOn")


def _on_facts(goal: Goal, names: Names) -> Iterator[Move]:
    first, second = names.fresh("h", "h")
    for fact in reversed(names.facts):
        name = fact.name
        if fact.head == "Exists":
            yield Move(Kind("obtain"), f"obtain ⟨{names.fresh('w')[0]}, {first}⟩ := {name}")
        elif fact.head == "And":
            yield Move(Kind("obtain"), f"obtain ⟨{first}, {second}⟩ := {name}")
        elif fact.head == "Or":
            yield Move(Kind("obtain"), f"rcases {name} with {first} | {first}")
        elif fact.constructors and fact.head not in _RELATIONS:
            yield Move(Kind("cases fact"), f"cases {name}")
            if fact.recursive:
                yield Move(FACT_INDUCTION, f"induction {name}")
        if fact.defines:
            yield Move(Kind("subst"), f"subst {name}")
        elif fact.rewrites:
            yield Move(Kind("rw fact"), "rw", (name,))
            yield Move(Kind("rw fact back"), "rw", (f"← {name}",))
        if fact.head in ("∀", "Not", "Ne", goal.head, None) or not (fact.constructors or fact.head in _RELATIONS):
            yield Move(Kind("apply fact", may_falsify=True), f"apply {name}")
        if not _CONDITIONALS.isdisjoint(fact.symbols):
            yield Move(Kind("split fact"), f"split at {name}")
        endings = {symbol.rpartition(".")[2] for symbol in fact.symbols}  # a definition is named as it is written here
        if unfoldable := [name for name in goal.own or goal.definitions[:2] if name.rpartition(".")[2] in endings]:
            yield Move(Kind("unfold fact"), f"unfold {unfoldable[0]} at {name}")
        if fact.premise:
            yield Move(Kind("have", may_falsify=True), f"have {first} : {names.written(fact.premise)} := ?_")


def _on_results(goal: Goal, names: Names) -> Iterator[Move]:
    """A monadic program goes no further until it is known how its first action ends."""
    for action in goal.actions:
        yield Move(Kind("cases result"), f"cases {names.fresh('h')[0]} : {names.written(action)}")
