"""Divides a Lean text into commands and finds the words that may be holes, with no parser.

This is a guess, which Lean corrects: see `lean.plain.holes` and `lean.plain.reliance`.
"""

import bisect
import re
from dataclasses import dataclass, replace

from wayfinder.runtime.syntax.lexer import DECLARATIONS, NAME, THEOREMS, Lexed

WORD_END = r"(?![\w'!?.])"
# The words come first, which lets the engine pass over most of a text at speed.
HOLE = re.compile(r"(?:sorry|admit)(?:(?<![\w'.`«].....)|(?<=\]'.....))(?![\w'!?]|\.[^\W\d])")

TYPES = ("structure", "class", "inductive")
HEADER = ("module", "prelude", "import")
QUOTING = ("macro", "macro_rules", "elab", "elab_rules", "syntax", "notation", "notation3", "infix", "infixl", "infixr")
NEVER_NESTED = (*DECLARATIONS, *TYPES, "namespace", "section", "end", "mutual", "variable", "universe")
# These also occur inside commands, so they start one only when they are not indented further than the last.
OTHERS = (
    *HEADER,
    *QUOTING,
    *("open", "export", "set_option", "attribute", "include", "omit", "prefix", "postfix", "alias", "initialize"),
    *("grind_pattern", "add_decl_doc", "seal", "unseal", "d?simproc(?:_decl)?", "deriving instance", r"#[a-z]\w*!?"),
)
MODIFIER = r"(?:private|public|protected|noncomputable|unsafe|partial|nonrec|meta|local|scoped(?:\[ *\])?)\s+"
SCOPING = r"(?:open|set_option|variable|include|omit|attribute|unseal|#guard_msgs)\b[^\n]*?[ \]\)]in\s+"
COMMAND = re.compile(
    rf"^(?P<indent> *)(?:{SCOPING})*(?P<modifiers>(?:@\[ *\]\s*|{MODIFIER})*)"
    rf"(?P<keyword>{'|'.join(NEVER_NESTED + OTHERS)}){WORD_END}",
    re.M,
)
# What may stand at the margin in a file that uses only Lean's own commands.
KEYWORD_AT_MARGIN = re.compile(
    rf"{MODIFIER}|(?:{'|'.join(NEVER_NESTED + OTHERS)}|deriving|termination_by|decreasing_by|where|by){WORD_END}"
)
# Tried in the file itself where Lean picks the measure, since it picks another one for each proof.
TERMINATION_PROOFS = ("omega", "decreasing_tactic", "grind", "simp_all <;> omega")


@dataclass(frozen=True)
class Command:
    """All places are offsets into the text."""

    start: int  # with its doc comment and any `open .. in`
    end: int
    keyword: str
    modifiers: int
    signature: int  # after the keyword, and an instance's priority
    name: str | None  # with its namespace
    body: int  # where a declaration's statement ends
    block: tuple[int, int]  # the `mutual` block that it is in, or else its own span


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        lexed = Lexed(text)
        self.code, self._flat = lexed.code, lexed.flat
        self._docs = [start for _, start, _ in lexed.pieces if text.startswith(("/--", "/-!"), start)]
        self.commands = self._commands()
        self._starts = [command.start for command in self.commands]
        self.header_end = max((command.end for command in self.commands if command.keyword in HEADER), default=0)
        self.is_module = bool(self.commands) and self.commands[0].keyword == "module"
        self.holes = [
            match.span()
            for match in HOLE.finditer(self.code)
            if (command := self.command_at(match.start())) and command.keyword not in QUOTING + HEADER
        ]

    def command_at(self, offset: int) -> Command | None:
        index = bisect.bisect_right(self._starts, offset)
        return self.commands[index - 1] if index else None

    def has_disposable_proof(self, command: Command) -> bool:
        """Whether later commands would elaborate alike with `sorry` in place of this one's body."""
        body = self.code[command.body : command.end]
        return (
            command.keyword in THEOREMS
            and body.startswith(":=")
            and not re.match(r":=[\s(]*(rfl|Eq\.refl|\.rfl)", body)  # `dsimp` may use these.
            and not re.search(r"\bwhere\b|\blet rec\b|\bdecreasing_by\b|\n[^\s|]", body)
        )

    def has_guessed_measure(self, offset: int) -> bool:
        """Whether this place is in a `decreasing_by` whose measure Lean picks, by running those very tactics."""
        before = self.code[command.start : offset] if (command := self.command_at(offset)) else ""
        hints = re.findall(r"(?<![\w.'])(?:termination_by(?!\?)|decreasing_by)\b", before)
        return hints[-1:] == ["decreasing_by"] and hints[-2:-1] != ["termination_by"]

    def _heads(self) -> list[tuple[int, re.Match[str]]]:
        heads: list[tuple[int, re.Match[str]]] = []
        indent = 0
        for match in COMMAND.finditer(self._flat):
            if match["keyword"] in NEVER_NESTED or len(match["indent"]) <= indent:
                indent = len(match["indent"])
                start = match.end("indent")
                previous = heads[-1][0] if heads else 0
                before = previous + len(self.code[previous:start].rstrip())
                if heads and re.search(r"\sin$", self.code[max(0, before - 3) : before]):
                    start = heads.pop()[0]
                else:
                    start = next(
                        (doc for doc in self._docs[bisect.bisect_left(self._docs, before) :] if doc < start), start
                    )
                heads.append((start, match))
        return heads

    def _commands(self) -> list[Command]:
        heads = self._heads()
        commands: list[Command] = []
        scopes: list[str] = []  # one entry for each part of a name; empty for a section
        mutual: int | None = None
        for (start, match), (limit, _) in zip(heads, [*heads[1:], (len(self.text), None)], strict=False):
            end, keyword = start + len(self.code[start:limit].rstrip()), match["keyword"]
            priority = re.compile(r"\s*\(\s*priority\s*:=[^)]*\)|\s+(?:inductive|abbrev)\b").match(
                self.code, match.end()
            )
            signature = priority.end() if priority else match.end()
            named = re.compile(rf"\s+({NAME.pattern})").match(self.code, signature, end)
            parts = re.findall(r"«[^»]*»|[^.]+", named[1]) if named else []
            name = None
            if parts and keyword in DECLARATIONS + TYPES and keyword != "example":
                name = ".".join(parts[1:] if parts[0] == "_root_" else [*filter(None, scopes), *parts])
            body = self._body(signature, end) if keyword in DECLARATIONS else signature
            commands.append(Command(start, end, keyword, match.start("modifiers"), signature, name, body, (start, end)))
            if keyword == "mutual":
                mutual = len(commands) - 1
            elif keyword == "end" and mutual is not None:
                commands[mutual:] = [replace(each, block=(commands[mutual].start, end)) for each in commands[mutual:]]
                mutual = None
            elif keyword == "end":
                del scopes[-max(1, len(parts)) :]
            elif keyword in ("namespace", "section"):
                scopes += parts if keyword == "namespace" else [""] * max(1, len(parts))
        return commands

    def _body(self, start: int, end: int) -> int:
        """The first `:=`, `where` or alternative that is not part of the statement's own `let` or `match`."""
        lets, matching = 0, False
        for token in re.compile(
            r":=|←|<-|(?<![\w.'])(?:(?:let|have)I?|match|fun(?=\s*\|)|where)\b|\| (?=[^\n]*=>)"
        ).finditer(self._flat, start, end):
            if token[0].startswith(("let", "have")):
                lets += 1
            elif token[0] in ("match", "fun"):
                matching = True
            elif token[0] in ("←", "<-") or (token[0] == ":=" and lets):
                lets = max(0, lets - 1)
            elif token[0] != "| " or not matching:
                return token.start()
        return end
