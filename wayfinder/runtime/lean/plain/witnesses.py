"""Answers `#print axioms` in a `module` file, where Lean refused it before 4.30.

Each question gives way to a public theorem whose proof mentions the name. The text is compiled, and a file that is no
`module` imports it, sees every proof, and prints the axioms of those theorems.
"""

from collections.abc import Iterator

from wayfinder.runtime.lean.plain.reliance import PRINT_AXIOMS, axioms_in
from wayfinder.runtime.lean.plain.rewrite import PlainMessage, by_line
from wayfinder.runtime.syntax.spans import Position

COMPILED = "WayfinderWitnesses"  # the name that the compiled text is imported under
UNKNOWN = "wayfinder_unknown"


class Witnesses:
    def __init__(self, text: str, said: list[PlainMessage], asked: frozenset[int]) -> None:
        """`said` is what Lean said of the text, and `asked` has the lines of all our questions in it."""
        self._lines = text.split("\n")
        self._asked = asked
        self._questions = [line for line in sorted(asked) if self._lines[line - 1].startswith(PRINT_AXIOMS)]
        answers = by_line(said)
        refused = self._questions and all(axioms_in(answers.get(line)) is None for line in self._questions)
        # Lean compiles no text that has an error of its own.
        self.can_help = bool(refused) and by_line(said, "error").keys() <= asked

    @property
    def text(self) -> str:
        """What is to be compiled."""
        return "\n".join(
            _witness(line, text.removeprefix(PRINT_AXIOMS))
            if line in self._questions
            else ""
            if line in self._asked
            else text
            for line, text in enumerate(self._lines, 1)
        )

    @property
    def importer(self) -> str:
        return "\n".join(
            [f"import {COMPILED}", *(f"{PRINT_AXIOMS}wayfinder_witness_{line}" for line in self._questions)]
        )

    def answers(self, said: list[PlainMessage]) -> Iterator[PlainMessage]:
        """What Lean said of the importer, as answers on the lines of the questions."""
        printed = by_line(said)
        for row, line in enumerate(self._questions, 2):
            if (answer := printed.get(row)) and UNKNOWN not in answer:
                yield PlainMessage(Position(line, 0), "information", answer)


def _witness(line: int, name: str) -> str:
    """Some names are guesses. One that is not there, or is a reserved word, must not keep the text from compiling."""
    escaped = name if "«" in name else ".".join(f"«{part}»" for part in name.split("."))
    proof = f"by first | exact @Function.const True _ True.intro @{escaped} | exact {UNKNOWN}_{line}"
    return (
        f"public axiom _root_.{UNKNOWN}_{line} : True "
        f"#guard_msgs (drop all) in public theorem _root_.wayfinder_witness_{line} : True := {proof}"
    )
