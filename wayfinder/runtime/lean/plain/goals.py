"""Reads goals from the text that Lean prints, and their constants from what `#print` says of them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from wayfinder.model.goaltext import BINDERS, CLOSING, OPENING, Words, connective, outermost, words
from wayfinder.runtime.lean.backend import Goal, Local
from wayfinder.runtime.syntax.lexer import NAME, outside_brackets, split_outside_brackets

HEADS = {
    **{"∀": "∀", "→": "∀", "∃": "Exists", "↔": "Iff", "∨": "Or", "∧": "And", "¬": "Not", "=": "Eq", "≠": "Ne"},
    **{"≤": "LE.le", "<": "LT.lt", "≥": "GE.ge", ">": "GT.gt", "∈": "Membership.mem", "∉": "Not", "∣": "Dvd.dvd"},
    **{"⊆": "HasSubset.Subset", "if": "ite"},
}
NOTATION = {"ℕ": "Nat", "ℤ": "Int", "×": "Prod", "⊕": "Sum", "//": "Subtype"}
CONSTRUCTORS = {"And": 1, "Or": 2, "Iff": 1, "Eq": 1, "Exists": 1, "Prod": 1, "Sum": 2, "Subtype": 1}
NOT_CONSTANTS = frozenset({"fun", "if", "then", "else", "match", "with", "let", "have", "do", "by", "_", "in", "case"})
# The constant that each printed symbol stands for, as far as the search cares.
SYMBOLS = {
    **{word: constant for word, constant in HEADS.items() if constant != "∀"},
    **NOTATION,
    **{"+": "HAdd.hAdd", "-": "HSub.hSub", "*": "HMul.hMul", "/": "HDiv.hDiv", "^": "HPow.hPow", "•": "HSMul.hSMul"},
    **{"⁻¹": "Inv.inv", "++": "HAppend.hAppend", "&&&": "HAnd.hAnd", "|||": "HOr.hOr", "^^^": "HXor.hXor"},
    **{"&&": "Bool.and", "||": "Bool.or", "min": "Min.min", "max": "Max.max", "gcd": "Nat.gcd", "↑": "Nat.cast"},
    **{"∪": "Union.union", "∩": "Inter.inter", "⊔": "Max.max", "⊓": "Min.min", "bif": "cond", "match": "match"},
    **dict.fromkeys(("size", "length", "toNat"), "Nat"),
}
# The first action of a `do` block, or what `.bind` is applied to.
ACTION = re.compile(r"\bdo\s+let [^←:\n]+ ← (?!do\b)(.+)|\(((?:[^()]|\([^()]*\))+)\)\.bind\b")
SORTS = frozenset({"Type", "Sort", "Prop"})


@dataclass(frozen=True)
class Constant:
    name: str  # as it is written at the hole
    full_name: str
    is_property: bool
    can_unfold: bool
    recursive: bool
    constructors: int | None
    value: str
    own: bool  # it is not Lean's own


def read_constant(name: str, printed: str, own: bool) -> Constant | None:
    """Reads the answer to `#print name`."""
    head = re.search(rf"\b(def|inductive|structure|class|opaque|axiom|theorem) ({NAME.pattern})", printed)
    if not head:
        return None
    kind, full_name = head.groups()
    signature, *rest = re.split(r" :=\n|\n(?=number of|fields:|constructors?:)", printed[head.end() :], maxsplit=1)
    value = "".join(rest)
    constructors = re.split(r"\n(?=\S)", value.partition("constructors:")[2])[1:]
    short = re.escape(full_name.rpartition(".")[2])
    is_sort = bool(re.search(r"(Type|Sort)( \(.*\)| \w+)?$", signature))
    return Constant(
        name=name,
        full_name=full_name,
        is_property=signature.rstrip().endswith("Prop"),
        can_unfold=kind == "def" and not is_sort and not re.search(r"=>\s+self\.\d+$|^@\[instance", printed),
        recursive=bool(re.search(r"brecOn|WellFounded|\._unary|\._mutual", value))
        or any(len(re.findall(rf"\b{short}\b", each.partition(" :")[2])) > 1 for each in constructors),
        constructors={"inductive": len(constructors), "structure": 1}.get(kind),
        value=value if kind == "def" else "",
        own=own,
    )


def names_in(text: str) -> list[str]:
    """The words of printed goals or terms that may be constants."""
    bound = {name for names in re.findall(r"(?:^|[({\[∀∃])([^\n(){}:,]+) :", text, re.M) for name in names.split()}
    found = (
        NOTATION.get(name, name) for name in re.findall(rf"(?<![\w.']){NAME.pattern}(?![\w'✝])", without_case(text))
    )
    return [name for name in dict.fromkeys(found) if name.partition(".")[0] not in bound | NOT_CONSTANTS | SORTS]


def split_goals(printed: str) -> list[str]:
    """Each goal, with one line for each hypothesis however long it is."""
    return [goal.strip() for goal in re.findall(r"(?:.*\n)*?⊢.*", re.sub(r"\n +", " ", printed))]


def without_case(goal: str) -> str:
    return re.sub(r"^case .*\n", "", goal, flags=re.M)


def has_metavariable(goal: str) -> bool:
    return bool(re.search(r"(?<![\w\])'])\?(?!u\.)\w", goal))


def read_goal(printed: str, constants: Mapping[str, Constant]) -> Goal:
    text = without_case(printed)
    *context, target = text.split("\n")
    target = target.removeprefix("⊢").strip()
    locals_: list[Local] = []
    for line in context:
        names, _, rest = line.partition(" : ")
        type_, value = _split_value(rest)
        head = _head(type_, constants)
        known = next((each for each in constants.values() if each.full_name == head), None)
        for name in names.split():
            local = Local(
                name=name,
                type=type_,
                is_proof=_is_proposition(words(type_), name, locals_, constants),
                head=head,
                constructors=known.constructors if known else CONSTRUCTORS.get(head or ""),
                recursive=bool(known and known.constructors and known.recursive),
                is_instance=name.startswith("inst"),
                value=value,
                is_type=type_.startswith(("Type", "Sort")),
                symbols=_symbols(type_),
                uses=_uses(type_, locals_),
                rewrites=connective(_telescope(words(type_))[1])[0] in ("=", "↔"),
                defines=any(each.name in (split_outside_brackets(type_, " = ") or ()) for each in locals_),
                premise=_premise(type_),
            )
            locals_.append(local)
    facts = " ".join([target, *(local.type for local in locals_ if local.is_proof)])
    definitions = [each for each in _mentioned(facts, constants.values()) if each.can_unfold]
    definitions.sort(key=lambda each: not each.own)
    return Goal(
        text=text,
        locals=tuple(locals_),
        target=target,
        head=_head(target, constants),
        definitions=tuple(each.name for each in definitions),
        own=tuple(each.name for each in definitions if each.own),
        calls=tuple(each.name for each in definitions if each.recursive),
        binders=_binders(words(target)),
        symbols=_symbols(target),
        uses=_uses(target, locals_),
        conditions=tuple(dict.fromkeys(re.findall(r"\bif (?:\w+ : )?((?:(?!\bif\b).)+?) then", target))),
        switches=tuple(dict.fromkeys(re.findall(r"\bbif ((?:(?!\bbif\b).)+?) then", target))),
        actions=tuple(dict.fromkeys(found[1] or found[2] for found in ACTION.finditer(text))),
        case=case[1] if (case := re.match(r"case (.*)", printed)) else None,
    )


def _symbols(term: str) -> tuple[str, ...]:
    return tuple({"OfNat.ofNat" if word.isdecimal() else SYMBOLS.get(word, word): None for word in words(term)})


def _uses(term: str, locals_: Iterable[Local]) -> tuple[str, ...]:
    names = {local.name for local in locals_}
    return tuple(word for word in re.findall(r"(?<![\w.'])[\w']+(?:✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*)?", term) if word in names)


def _premise(statement: str) -> str | None:
    arrows = None if statement.startswith(("∀", "∃")) else outside_brackets(statement, " → ")
    return statement[: arrows[0]] if arrows else None


def _split_value(declared: str) -> tuple[str, str | None]:
    top = [word for _, word in outermost(words(declared))]
    if ":=" not in top or {"let", "have"} & set(top[: top.index(":=")]):
        return declared, None
    type_, _, value = declared.partition(" := ")
    return type_, value


def _mentioned(text: str, constants: Iterable[Constant]) -> list[Constant]:
    """Field notation leaves only the last part of a name."""
    seen = set(words(text))
    return [each for each in constants if each.name.rpartition(".")[2] in seen]


def _applied(term: Words, constants: Mapping[str, Constant]) -> Constant | None:
    """The constant at the head of `f a b`, `N.f a` or `(a b).f c`."""
    top = [word for _, word in outermost(term)]
    end = 1 if term and top and term[0] == top[0] else 0
    while top[end : end + 1] == ["."]:
        end += 2
    name = "".join(top[:end])
    name = NOTATION.get(name, name)
    return constants.get(name) or next(iter(_mentioned(name.rpartition(".")[2], constants.values())), None)


def _head(type_: str, constants: Mapping[str, Constant]) -> str | None:
    term = words(type_)
    if symbol := connective(term)[0]:
        return HEADS.get(symbol)
    if type_.startswith("{") and " // " in type_:
        return "Subtype"
    if symbol := next((word for _, word in outermost(term) if word in "×⊕"), ""):
        return NOTATION[symbol]
    return constant.full_name if (constant := _applied(term, constants)) else None


def _telescope(term: Words) -> tuple[list[Words], Words]:
    """The binders of each leading `∀`, an empty entry for each premise of an arrow, and the conclusion."""
    found: list[Words] = []
    start, binding = 0, False
    top = list(outermost(term))
    last_iff = max((place for place, word in top if word == "↔"), default=-1)
    for place, word in top:
        if binding:
            if word == ",":
                found.append(term[start + 1 : place])
                start, binding = place + 1, False
        elif word == "∀" and place == start:
            binding = True
        elif word in BINDERS or (word == "→" and place < last_iff):
            break
        elif word == "→":
            found.append(())
            start = place + 1
    return found, term[start:]


def _is_proposition(term: Words, name: str, earlier: list[Local], constants: Mapping[str, Constant]) -> bool:
    term = _telescope(term)[1]
    if not term or term[0] in SORTS:
        return False
    if connective(term)[0]:
        return True
    if (local := next((each for each in earlier if each.name == term[0]), None)) and term[1:2] != (".",):
        return local.type.endswith("Prop")
    if constant := _applied(term, constants):
        return constant.is_property
    return name.startswith(("h", "ih", "this")) and not name.startswith("head")


def _binders(term: Words) -> tuple[str, ...]:
    names: list[str] = []
    for binders in _telescope(term)[0]:
        if not binders:
            names.append("h")
        elif binders[0] not in OPENING:  # `∀ x ∈ s, ..` has a hypothesis too.
            names += [binders[0], "h"]
        else:
            depth, group = 0, []
            for word in binders:
                depth += (word in OPENING) - (word in CLOSING)
                group.append(word)
                if not depth:
                    names += group[1 : group.index(":")] if ":" in group and group[0] != "[" else ["inst"]
                    group = []
    return tuple(name.rstrip("✝") for name in names)
