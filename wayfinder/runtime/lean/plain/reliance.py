"""Works out what a proof rests on from `#print axioms`, which speaks only of whole declarations.

In a copy of the text each open hole becomes an axiom of its own and each fill mentions one, so a declaration's axioms
name the holes that it reaches, and show that the fill is really in it. Whatever cannot be told apart counts against
the proof.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from wayfinder.runtime.lean.backend import Reliance
from wayfinder.runtime.lean.plain.rewrite import PlainMessage, Rewrite, Splice, by_line
from wayfinder.runtime.syntax.lexer import NAME
from wayfinder.runtime.syntax.outline import Command, Outline
from wayfinder.runtime.syntax.spans import Lines

STANDARD = frozenset({"propext", "Classical.choice", "Quot.sound"})
PRINT_AXIOMS = "set_option pp.fullNames true in set_option pp.privateNames true in #print axioms "
UNCHECKED = "a command whose axioms Lean cannot print"
MARK = re.compile(r"wayfinder_(hole|fill)_\d+")
BRANCH = re.compile(r"[·.|] |(?:case|next|_)\s")

Span = tuple[int, int]


class Questions:
    """Commands that ask about one declaration. One with no name is asked about through a named twin before it."""

    def __init__(self, outline: Outline, command: Command, inner: Sequence[Splice] = ()) -> None:
        self.splices = list(inner)
        self.name = command.name
        if command.keyword in ("example", "instance") and not command.name:
            self.name = f"wayfinder_twin_{outline.commands.index(command)}"
            head = Splice(command.modifiers, command.signature, f"noncomputable def _root_.{self.name}")
            twin = Rewrite(outline.text[: command.end], [head, *inner]).text[command.start :]
            self.splices.append(Splice(command.block[0], command.block[0], twin))
        self._at = command.block[1]
        self._asked: list[str] = []

    def ask(self, question: str) -> None:
        self._asked.append(question)

    @property
    def splice(self) -> Splice:
        return Splice(self._at, self._at, "".join(f"\n{question}" for question in self._asked))

    def lines(self, copy: Rewrite) -> range:
        """Where its questions stand in the copy."""
        first = copy.first_line(self.splice) + 1
        return range(first, first + len(self._asked))

    def answer(self, question: str, copy: Rewrite, answers: dict[int, str]) -> str | None:
        if question not in self._asked:
            return None
        return answers.get(self.lines(copy)[self._asked.index(question)])


def axioms_in(answer: str | None) -> set[str] | None:
    """The axioms in Lean's answer, the standard ones aside; None if it gave none."""
    if answer is None or not re.search("depends on axioms|does not depend on any axioms", answer):
        return None
    listed = ",".join(re.findall(r"depends on axioms: \[(.*?)\]$", answer, re.S | re.M))
    return {name.strip().removeprefix("_root_.") for name in listed.split(",") if name} - STANDARD


def is_plain(outline: Outline, command: Command) -> bool:
    """Whether all of a command's text surely belongs to the one declaration that it names."""
    return not re.search(r"\bwhere\b|\blet\s+rec\b|\n[^\s|]", outline.code[command.signature : command.end])


def trace(
    outline: Outline, fills: Collection[Span], elaborate: Callable[[Rewrite, Iterable[Questions]], list[PlainMessage]]
) -> dict[Span, Reliance]:
    """What each of these fills rests on."""
    end = max(command.block[1] for start, _ in fills if (command := outline.command_at(start)))
    holes = [hole for hole in outline.holes if hole[0] < end and not any(a <= hole[0] < b for a, b in fills)]
    # Both forms parse as a term and as a tactic, so it does not matter which the span is.
    marks = [Splice(*hole, f"(nomatch wayfinder_hole_{hole[0]})") for hole in holes]
    for start, stop in fills:
        marks += [Splice(start, start, f"(\nhave _wayfinder := wayfinder_fill_{start}; ("), Splice(stop, stop, "))")]
    keyword = "public axiom" if outline.is_module else "axiom"
    axioms = [f"\n{keyword} wayfinder_hole_{start} : False" for start, _ in holes]
    axioms += [f"\n{keyword} wayfinder_fill_{start} : True" for start, _ in fills]
    splices = {Splice(outline.header_end, outline.header_end, "".join(axioms)): None, **dict.fromkeys(marks)}

    asked: dict[Command, Questions] = {}
    for fill in fills:
        if command := outline.command_at(fill[0]):
            inner = [mark for mark in marks if command.start <= mark.start <= command.end]
            questions = asked[command] = asked.get(command) or Questions(outline, command, inner)
            for name in [*parts(outline, command, questions.name), *_mentioned(outline, fill)]:
                questions.ask(PRINT_AXIOMS + name)
    for questions in asked.values():
        splices |= dict.fromkeys([*questions.splices, questions.splice])
    copy = Rewrite(outline.text[:end], splices)
    messages = elaborate(copy, asked.values())
    answers = by_line(messages)
    errors = [copy.origin(said.at) for said in messages if said.severity == "error"]
    lines = Lines(outline.text)

    def reliance(fill: Span) -> Reliance:
        command = outline.command_at(fill[0])
        assert command
        questions = asked[command]

        def axioms_of(name: str) -> set[str]:
            return axioms_in(questions.answer(PRINT_AXIOMS + name, copy, answers)) or set()

        of_parts = [axioms_of(name) for name in parts(outline, command, questions.name)]
        used = set().union(*(part for part in of_parts if f"wayfinder_fill_{fill[0]}" in part))
        failed = any(error is not None and command.start <= error <= command.end for error in errors)
        if not used:
            return Reliance(names=frozenset({command.name if failed and command.name else UNCHECKED}))
        names = {_as_written(name) for name in used - {"sorryAx"} if not MARK.fullmatch(name)}
        if "sorryAx" in used:
            culprits = {name for name in _mentioned(outline, fill) if "sorryAx" in axioms_of(name)}
            names |= culprits or {command.name if failed and command.name else "sorryAx"}
        reached = [hole for hole in holes if f"wayfinder_hole_{hole[0]}" in used]
        resting = (lines.position(hole[0]) for hole in reached if _may_feed(outline, command, hole, fill))
        return Reliance(frozenset(resting), frozenset(names))

    return {fill: reliance(fill) for fill in fills}


def parts(outline: Outline, command: Command, name: str | None) -> list[str]:
    """The declaration, and every name that its `where` or `let rec` might declare."""
    if not name:
        return []
    local = re.split(r"\bwhere\b|\blet\s+rec\b", outline.code[command.body : command.end], maxsplit=1)[1:]
    words = re.findall(rf"(?:^|\brec|;|\])\s*({NAME.pattern})", "".join(local), re.M)
    return [
        f"_root_.{name}",
        *(f"_root_.{name}.{word}" for word in dict.fromkeys(words)),
    ]


def _mentioned(outline: Outline, fill: Span) -> list[str]:
    """The words of a fill that may be constants. The first on a line is a tactic, perhaps a reserved word."""
    words = re.findall(rf"(?<=\S)[ \[(⟨]+({NAME.pattern})", outline.code[fill[0] : fill[1]])
    reserved = {"by", "at", "with", "fun", "using", "from", "then", "else", "if", "have", "show", "in", "open", "_"}
    return [word for word in dict.fromkeys(words) if word not in reserved]


def _as_written(axiom: str) -> str:
    if "._native." in axiom or axiom in ("Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler"):
        return "native"
    return re.sub(r"^_private\..*?\.0\.", "", axiom)


def _may_feed(outline: Outline, command: Command, hole: Span, fill: Span) -> bool:
    """False only for a hole of the fill's own declaration that, by the layout, gives the fill no hypothesis."""
    code = outline.code
    if (
        not command.start <= hole[0] < command.end
        or not is_plain(outline, command)
        or command.block[0] != command.start
    ):
        return True
    own_name = command.name.rpartition(".")[2] if command.name else None
    if own_name and re.search(rf"(?<![\w']){re.escape(own_name)}(?![\w'])", code[command.body : command.end]):
        return True
    if _defers_a_proof(code[command.body : fill[0]]):
        return True
    if hole[0] > fill[0] or not re.search(r"\b(by|have|let|match|if|do|fun)I?\b|λ", code[command.body : hole[0]]):
        return False
    start = _statement_around(code, hole[0], fill[0])
    return start is None or not BRANCH.match(code, start)


def _defers_a_proof(proof: str) -> bool:
    """Whether some step may bring in a hypothesis whose proof is left for later, or for another branch."""
    if re.search(r"\b(suffices|wlog)\b|\b(e?rw|rewrite|apply)\b.* at ", proof):
        return True
    for binder in re.finditer(r"\b(have|let|obtain|replace|specialize|rcases|cases|choose|match)[I']?\s", proof):
        margin = binder.start() - proof.rfind("\n", 0, binder.start()) - 1
        step = re.split(rf"\n(?! {{{margin + 1}}})", proof[binder.start() :], maxsplit=1)[0]
        if re.search(r"(?<![\w\]])\?\w", step.partition(":= by")[0]):
            return True
        if binder[1] in ("have", "obtain", "replace") and ":=" not in step:
            return True
    return False


def _statement_around(code: str, hole: int, fill: int) -> int | None:
    """By indentation, the start of the outermost statement that holds the hole and ends before the fill."""

    def indent(line: str) -> int:
        return len(line) - len(line.lstrip())

    line_start = code.rfind("\n", 0, hole) + 1
    fill_line_end = code.find("\n", fill) % (len(code) + 1)
    between = [line for line in code[line_start:fill_line_end].split("\n")[1:] if line.strip()]
    if not between:
        return None
    shallowest = min(map(indent, between))
    while True:
        line = code[line_start : code.index("\n", line_start)]
        if line.strip() and indent(line) <= shallowest:
            return line_start + shallowest if indent(line) == shallowest else None
        if not line_start:
            return None
        line_start = code.rfind("\n", 0, line_start - 1) + 1
