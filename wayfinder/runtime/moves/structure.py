"""Moves that follow a goal's shape: introductions, cases, induction, extensionality, witnesses and cuts."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from wayfinder.runtime.lean.backend import Goal, Local
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.search.syntax import NAME, outside_brackets, split_outside_brackets

_CONDITIONAL = re.compile(r"\b(if|match)\b")
# The first action of a `do` block, or what `.bind` is applied to.
_ACTION = re.compile(r"\bdo\s+let [^←:\n]+ ← (?!do\b)(.+)|\(((?:[^()]|\([^()]*\))+)\)\.bind\b")
_RELATIONS = ("Eq", "Ne", "LE.le", "LT.lt", "GE.ge", "GT.gt", "Not", "∀", "Iff")
_NUMBERS = ("Nat", "Int", "ℕ", "ℤ")
MOST = 4  # of each kind of move on one goal


def structural(goal: Goal, names: Names, available: Collection[str]) -> Iterator[Move]:
    moves = [*_on_target(goal, names, available), *_on_variables(goal, names), *_on_facts(goal, names)]
    moves += _on_results(goal, names)
    counts: dict[str, int] = {}
    for move in moves:
        counts[move.kind] = rank = counts.get(move.kind, -1) + 1
        if rank < MOST or move.kind == "witness":
            yield replace(move, rank=rank)


def _on_target(goal: Goal, names: Names, available: Collection[str]) -> Iterator[Move]:
    head, target = goal.head, goal.target
    if head == "∀" or target.startswith("∀"):
        yield Move("intro", f"intro {' '.join(names.fresh(*goal.binders or 'x'))}")
        return
    if head in ("Not", "Ne"):
        yield Move("intro not", f"intro {names.fresh('h')[0]}")
    elif head in ("And", "Iff"):
        yield Move("constructor", "constructor")
    elif head == "Or":
        yield from (Move("choose side", side) for side in ("left", "right"))
    elif head == "Exists":
        yield from _witnesses(goal, names)
    elif head == "Eq":
        yield Move("ext", "ext")
        yield Move("ext once", "ext1")
        yield Move("congr", "congr 1")
    else:
        yield Move("intro hidden", f"intro {names.fresh('x')[0]}")
        yield Move("constructor hidden", "constructor")
    if _CONDITIONAL.search(target):
        yield Move("split", "split")
    for function in goal.calls:
        yield Move("fun_induction", f"fun_induction {function}", evidence=1.0 if function in goal.own else 0.4)
    for function in goal.definitions:
        yield Move("unfold", f"unfold {function}", evidence=1.0 if function in goal.own else 0.4)
    for function in goal.own[:2]:
        yield Move("fun_cases", f"fun_cases {function}")
    fresh = names.fresh("h")[0]
    for condition in dict.fromkeys(re.findall(r"\bif (?:\w+ : )?((?:(?!\bif\b).)+?) then", target)):
        yield Move("by_cases", f"by_cases {fresh} : {names.written(condition)}")
        yield Move("have", f"have {fresh} : {names.written(condition)} := ?_", evidence=0.5)
    for condition in dict.fromkeys(re.findall(r"\bbif ((?:(?!\bbif\b).)+?) then", target)):
        yield Move("split", f"cases {fresh} : {names.written(condition)}")
    if target != "False":
        if "by_contra h" in available:
            yield Move("by_contra", f"by_contra {fresh}")
        if names.facts:
            yield Move("exfalso", "exfalso")


def _witnesses(goal: Goal, names: Names) -> Iterator[Move]:
    yield Move("open witness", "apply Exists.intro")
    yield Move("open witness", "exact ⟨_, rfl⟩", finishing=True)
    data = [local for local in reversed(names.locals) if not local.is_proof and not _is_type(local)]
    numbers = [local.name for local in data if local.type in _NUMBERS][:3]
    terms = [local.name for local in data[:4]]
    terms += [f"{a} - {b}" for a in numbers for b in numbers if a != b]
    terms += ["0", "1", *(f"{number} + 1" for number in numbers), "[]"]
    terms += [f"{a} {sign} {b}" for a in numbers for b in numbers if a < b for sign in "+*"]
    for term in terms:
        yield Move("witness", f"refine ⟨{term}, ?_⟩")
    for fact in names.facts[-3:]:
        yield Move("witness", f"refine ⟨_, {fact.name}, ?_⟩")


def induction_on(local: Local, goal: Goal, names: Names) -> str:
    """Generalising whatever else may change from one step to the next."""
    inside = NAME.findall(local.type)
    others = [each.name for each in _variables(goal, names) if each is not local and each.head != "∀"]
    varied = " ".join(name for name in others if name not in inside)
    return f"induction {local.name}" + f" generalizing {varied}" * bool(varied)


def _variables(goal: Goal, names: Names) -> list[Local]:
    """Those that the target or a hypothesis mentions."""
    mentions = [name.partition(".")[0] for name in NAME.findall(names.written(goal.target))]
    in_facts = {name.partition(".")[0] for fact in names.facts for name in NAME.findall(names.written(fact.type))}
    data = [local for local in names.locals if not local.is_proof and not _is_type(local) and local.value is None]
    present = [local for local in data if local.name in mentions or local.name in in_facts]
    # What recursion runs on is seldom a number when there is a list or a tree, and it stands in the goal often.
    return sorted(present, key=lambda local: (local.type in _NUMBERS, -mentions.count(local.name)))


def _on_variables(goal: Goal, names: Names) -> Iterator[Move]:
    present = _variables(goal, names)
    inductive = [
        local
        for local in present
        if local.constructors or (local.constructors is None and local.head not in (None, "∀"))
    ]
    records = [local for local in inductive if local.constructors == 1 and not local.recursive]
    if len(records) > 1:
        yield Move("destruct all", "; ".join(f"cases {local.name}" for local in records[:4]) + "\nsubst_vars")
    for local in inductive:
        evidence = 0.5 if local.type in _NUMBERS else 1.0
        if local in records:
            yield Move("destruct", f"cases {local.name}\nsubst_vars")
        else:
            yield Move("cases", f"cases {local.name}", evidence=evidence)
        if local.recursive or local.constructors is None:
            yield Move("induction", f"induction {local.name}", evidence=evidence)
            yield Move("induction general", induction_on(local, goal, names), evidence=evidence)
    for head in dict.fromkeys(local.head for local in inductive if local not in records):
        if 2 <= len(alike := [local for local in inductive if local.head == head and head not in _NUMBERS]) <= 3:
            yield Move("cases all", " <;> ".join(f"cases {local.name}" for local in alike))
    for local in present:
        if local.constructors is None and local.head not in (None, "∀"):  # a quotient, with an eliminator of its own
            yield Move("induction quotient", f"induction {local.name} using Quotient.inductionOn")


def _on_facts(goal: Goal, names: Names) -> Iterator[Move]:
    first, second = names.fresh("h", "h")
    variables = {local.name for local in names.locals}
    for fact in reversed(names.facts):
        name, statement = fact.name, names.written(fact.type)
        if fact.head == "Exists":
            yield Move("obtain", f"obtain ⟨{names.fresh('w')[0]}, {first}⟩ := {name}")
        elif fact.head == "And":
            yield Move("obtain", f"obtain ⟨{first}, {second}⟩ := {name}")
        elif fact.head == "Or":
            yield Move("obtain", f"rcases {name} with {first} | {first}")
        elif fact.constructors and fact.head not in _RELATIONS:
            yield Move("cases fact", f"cases {name}")
            if fact.recursive:
                yield Move("induction fact", f"induction {name}")
        if fact.head == "Eq" and not variables.isdisjoint(split_outside_brackets(statement, " = ") or ()):
            yield Move("subst", f"subst {name}")
        elif fact.head in ("Eq", "Iff", "∀") and re.search(" [=↔] ", statement):
            yield Move("rw fact", "rw", (name,))
            yield Move("rw fact back", "rw", (f"← {name}",))
        if fact.head in ("∀", "Not", "Ne", goal.head, None) or not (fact.constructors or fact.head in _RELATIONS):
            yield Move("apply fact", f"apply {name}")
        if _CONDITIONAL.search(statement):
            yield Move("split fact", f"split at {name}")
        if unfoldable := tuple(f for f in goal.own or goal.definitions[:2] if f.rpartition(".")[2] in statement):
            yield Move("unfold fact", f"unfold {unfoldable[0]} at {name}")
        if not statement.startswith(("∀", "∃")) and (arrows := outside_brackets(statement, " → ")):
            yield Move("have", f"have {first} : {statement[: arrows[0]]} := ?_")


def _on_results(goal: Goal, names: Names) -> Iterator[Move]:
    """A monadic program goes no further until it is known how its first action ends."""
    texts = [goal.target, *(fact.type for fact in reversed(names.facts))]
    for action in dict.fromkeys(found[1] or found[2] for text in texts for found in _ACTION.finditer(text)):
        yield Move("cases result", f"cases {names.fresh('h')[0]} : {names.written(action)}")


def _is_type(local: Local) -> bool:
    return local.type.startswith(("Type", "Sort"))
