import json
import os
import random
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from wayfinder.runtime.syntax.forbidden import forbidden
from wayfinder.runtime.syntax.lexer import Lexed, outside_brackets, split_outside_brackets

CODE, LITERAL, COMMENT = range(3)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('s!"a{f "}" x}b" y', 's!"""f """ x""" y'),
        ('s!"{ {a := s!"{b}"}.a }" -- c', 's!"" {a := s!""b""}.a ""     '),
        ('"{" ++ x ++ "}"', '""" ++ x ++ """'),
        ("a[i]'h' '(' /- /- -/ -/ b", 'a[i]\'h\' """             b'),
        ('r#"a"b"# «-- "» x', '"""""""" «-- "» x'),
    ],
)
def test_code_is_told_from_comments_and_literals(text, code):
    assert Lexed(text).code == code


def test_brackets_in_literals_and_comments_do_not_count():
    assert split_outside_brackets("f (a, b), '(', \"],\" /- [, -/, c", ",") == ["f (a, b)", "'('", '"]," /- [, -/', "c"]
    assert outside_brackets("a], b", ",") is None


def test_only_code_can_be_forbidden_and_only_where_it_is_a_tactic():
    assert forbidden('simp [stop, hint, foo stop]\nexact f (stop) "sorry" -- exact?') == []
    assert forbidden("intro x\nstop\nexact? ; native_decide") == ["stop", "exact?", "native_decide"]


def test_it_agrees_with_leans_parser_on_the_toolchains_sources(toolchain):
    """A sample of the files, or all of them with WAYFINDER_TEST_ALL_SOURCES set, which takes some minutes."""
    paths = sorted((toolchain.root / "src" / "lean").rglob("*.lean"))
    paths = paths if os.environ.get("WAYFINDER_TEST_ALL_SOURCES") else random.Random(0).sample(paths, 60)
    command = ["lean", "--run", Path(__file__).with_name("Tokens.lean")]
    parsed = subprocess.run(command, input="\n".join(map(str, paths)), capture_output=True, text=True, check=True)
    wrong, compared = [], 0
    for path, line in zip(paths, parsed.stdout.splitlines(), strict=True):
        text, data = path.read_text(encoding="utf-8"), path.read_bytes()
        ours, done = bytearray(), 0
        for kind, start, end in Lexed(text).pieces:
            ours += bytes([CODE]) * len(text[done:start].encode())
            ours += bytes([LITERAL if kind == "literal" else COMMENT]) * len(text[start:end].encode())
            done = end
        ours += bytes([CODE]) * len(text[done:].encode())
        for tokens in json.loads(line):
            # Between two tokens there are only spaces and comments.
            gaps = [(a[1], b[0], COMMENT) for a, b in pairwise(tokens)]
            for start, end, kind in [*tokens, *gaps]:
                compared += 1
                if any(ours[at] != kind and not data[at : at + 1].isspace() for at in range(start, end)):
                    wrong.append((path.name, data[max(0, start - 30) : end][:80]))
    assert compared > 100_000 and not wrong, wrong
