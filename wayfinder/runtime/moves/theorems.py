"""Reads theorems and the steps of their proofs out of Lean source text."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from wayfinder.runtime.syntax.forbidden import forbidden
from wayfinder.runtime.syntax.lexer import NAME, THEOREMS, outside_brackets, without_comments
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import indentation

_AFTER_PROOF = re.compile(r"\n *(?:termination_by|decreasing_by|where)\b")
_ARM = re.compile(r"^ *\| (.+?) =>", re.M)
_BULLET = re.compile(r"(?:[·.]|(?:case|next)\b[^\n]*?=>)\s+")


@dataclass(frozen=True)
class Theorem:
    name: str  # as written, so without its namespace
    lines: range
    statement: str
    proof: str  # tactics from column 0; a term has `exact` before it. Empty for a proof by equations.
    body: str  # all that follows the statement

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(re.findall(r"[^\W\d][\w'!?]*|\d+|[^\w\s(){}⦃⦄:,.]+", self.statement))

    @cached_property
    def is_fit(self) -> bool:
        """Whether its proof could be written into a file."""
        return not forbidden(self.body)

    @cached_property
    def cites(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(NAME.findall(self.body)))


@lru_cache(maxsize=64)
def theorems_of(path: Path) -> tuple[Theorem, ...]:
    return theorems_in(path.read_text(encoding="utf-8", errors="replace"))


def theorems_in(text: str) -> tuple[Theorem, ...]:
    commands = [each for each in Outline(text).commands if each.keyword in (*THEOREMS, "example")]
    text = without_comments(text)
    found, line, counted = [], 1, 0
    for command in commands:
        line, counted = line + text.count("\n", counted, command.modifiers), command.modifiers
        lines = range(line, line + text.count("\n", counted, command.end) + 1)
        head = text[command.signature : command.body]
        name = head.split()[0] if command.name else ""
        body = _AFTER_PROOF.split(text[command.body : command.end])[0].rstrip()
        proof = ""
        if assigned := re.match(r"(?s)(where.*?)?:=", body):  # of a structure, the first field's proof
            start = command.body + assigned.end()
            proof = _as_tactics(body[assigned.end() :], start - text.rfind("\n", 0, start) - 1)
        found.append(Theorem(name, lines, head.replace(name, "", 1), proof, body))
    return tuple(found)


def _as_tactics(proof: str, column: int) -> str:
    if by := re.match(r"\s*by\b", proof):
        return _flush(re.sub(r"[^\n]", " ", by[0]) + proof[by.end() :], column)
    return f"exact {' '.join(proof.split())}" if proof.strip() and "=>\n" not in proof else ""


def _flush(text: str, column: int) -> str:
    """A block of tactics that starts at `column`, moved to column 0."""
    lines = [line.rstrip() for line in (" " * column + text).split("\n") if line.strip()]
    if len(lines) > 1 and indentation(lines[0]) > min(map(indentation, lines)):
        return lines[0].strip() + "\n" + textwrap.indent(textwrap.dedent("\n".join(lines[1:])), "  ")
    return textwrap.dedent("\n".join(lines))


@dataclass(frozen=True)
class Script:
    """One tactic, and the scripts that follow it: one if they all share it, or one for each goal that it left."""

    tactic: str
    then: tuple["Script", ...] = ()

    def steps(self) -> Iterator["Script"]:
        yield self
        for script in self.then:
            yield from script.steps()


@lru_cache(maxsize=256)
def script_of(proof: str) -> Script | None:
    return next(iter(_scripts(_tactics(proof))), None)


def _scripts(tactics: list[str]) -> tuple[Script, ...]:
    if not tactics:
        return ()
    first, rest = tactics[0], tactics[1:]
    if bullet := _BULLET.match(first):
        inner = _flush(re.sub(r"[^\n]", " ", bullet[0]) + first[bullet.end() :], 0)
        return (*_scripts(_tactics(inner)), *_scripts(rest))
    if re.match(r"(induction|cases|fun_induction|fun_cases|match)\b", first) and (arms := _arms(first)):
        ends = [*(arm.start() for arm in arms[1:]), len(first)]
        bodies = [_flush(first[arm.end() : end], len(arm[0])) for arm, end in zip(arms, ends, strict=True)]
        head = first[: arms[0].start()].rstrip() + "".join(f"\n| {arm[1]} => ?_" for arm in arms)
        return (Script(head, tuple(script for body in bodies for script in _scripts(_tactics(body)))),)
    if rest and (cut := _cut(first)):
        claim = _scripts(_tactics(_as_tactics(first[cut + 2 :], cut + 1 - first.rfind("\n", 0, cut))))
        return (Script(f"{' '.join(first[:cut].split())} := ?_", (*_scripts(rest)[:1], *claim[:1])),)
    if chain := outside_brackets(first, "<;>"):
        return (Script(_one_line(first[: chain[0]]), _scripts([first[chain[0] + 3 :].strip(), *rest])),)
    return (Script(_one_line(first), _scripts(rest)),)


def _cut(tactic: str) -> int | None:
    """Where `:=` stands, if the tactic states a claim and proves it by tactics."""
    if re.match(r"have( [\w']+)? : ", tactic) and (marks := outside_brackets(tactic, ":=")):
        return marks[0] if re.match(r":=\s*by\b", tactic[marks[0] :]) else None
    return None


def _arms(tactic: str) -> list[re.Match[str]]:
    arms = list(_ARM.finditer(tactic))
    return [arm for arm in arms if indentation(arm[0]) == indentation(arms[0][0])]


def _one_line(tactic: str) -> str:
    """A tactic that was only wrapped is joined up again; one with blocks inside keeps its lines."""
    return tactic.strip() if re.search(r"(\bby|=>|\bwith|^calc.*|·.*)\n", tactic) else " ".join(tactic.split())


def _tactics(block: str) -> list[str]:
    """The tactics of a sequence, by their columns and semicolons."""
    tactics: list[str] = []
    for line in block.split("\n"):
        if tactics and (line.startswith((" ", "|", "<;>", ")", "_")) or tactics[-1].endswith(("<;>", ","))):
            tactics[-1] += "\n" + line
        elif line:
            tactics.append(line)
    split = []
    for tactic in tactics:
        inner = re.search(r"\bby\b|=>|·|\n|\b(try|all_goals|first|repeat)\b", tactic)
        marks = outside_brackets(tactic[: inner.start() if inner else None], "; ") or ()
        starts = [0, *(mark + 2 for mark in marks)]
        split += [tactic[start:end].strip() for start, end in zip(starts, [*marks, None], strict=True)]
    return split
