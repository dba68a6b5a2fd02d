"""The one list of what a written proof may not contain, however well it checks."""

import re

from wayfinder.runtime.syntax.lexer import Lexed

_WORD = r"(?<![\w.'])(?:{})(?![\w'])"
_FORBIDDEN = re.compile(
    "|".join(
        [
            _WORD.format("sorry|sorryAx|admit|axiom"),
            _WORD.format("run_tac|by_elab"),  # code that runs
            r"(?<![\w.'])(?:apply|exact|try|rw|d?simp|simp_all|simpa|grind|aesop|bv_decide)!?\?",  # searches
            r"\+suggestions|\bsuggestions\s*:=|∎",
            # These are tactics only where a tactic starts, and may be variables elsewhere.
            r"(?:^|\bby\b|[;·\n]|=>|<;>)\s*(?:hint|stop)(?:\s*(?:$|[;)\n])|\s+(?:simp|exact|rw|omega|grind)\b)",
            r"\bset_option\s+(?!max(?:RecDepth|Heartbeats)\b)|#exit",
        ]
    )
)
_NATIVE = re.compile(_WORD.format("native_decide|bv_decide|bv_check") + r"|\+native|\bnative\s*:=")


def forbidden(proof: str, native: bool = False) -> list[str]:
    """What the proof's code holds of these. `native` allows the tactics that trust the compiler."""
    code = Lexed(proof).code
    return [found.strip() for found in _FORBIDDEN.findall(code) + ([] if native else _NATIVE.findall(code))]
