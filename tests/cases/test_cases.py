"""Each file beside this one is proved with `--write`, and compared with its comments and with plain `lean`."""

import re
import subprocess
from pathlib import Path

import pytest

from wayfinder import Prover

HERE = Path(__file__).parent


def lean_errors(path):
    return subprocess.run(["lean", path], capture_output=True).stdout.count(b": error")


@pytest.mark.parametrize(
    ("name", "ending", "errors"), [("Places", "\r\n", 0), ("Module", "\n", 0), ("Traps", "\n", 0), ("Crashes", "\n", 1)]
)
def test_case(toolchain, write, name, ending, errors):
    lines = (HERE / f"{name}.lean").read_text(encoding="utf-8").split("\n")
    path = write(f"Zoë's $work (2)/{name}.lean", ending.join(lines))
    expected = {number: line.partition("-- ⇒")[2].split() for number, line in enumerate(lines, 1)}

    # Holes that stay open use all their time, so they get little. The others get enough for any machine.
    with Prover(offline=True, jobs=1, timeout=0.5) as hasty, Prover(offline=True, jobs=1, timeout=20) as patient:
        everything = hasty.prove(path)
        closable = [f"{path}:{number}" for number, wanted in expected.items() if {"proved", "conditional"} & {*wanted}]
        written = patient.prove(*closable, write=True)
    assert not everything.errors and not written.errors
    holes = {(hole.line, hole.column): hole for hole in (*everything.holes, *written.holes)}
    for number, wanted in expected.items():
        found = [hole.status for (line, _), hole in sorted(holes.items()) if line == number]
        assert len(found) == len(wanted) and all(map(re.fullmatch, wanted, found)), lines[number - 1]

    for hole in reversed(written.holes):
        if hole.status == "proved":
            line = lines[hole.line - 1]
            before = line[: hole.column].rstrip(" ") if hole.proof.startswith("\n") else line[: hole.column]
            lines[hole.line - 1] = before + hole.proof.replace("\n", ending) + line[hole.end_column :]
    assert path.read_bytes().decode() == ending.join(lines)
    assert lean_errors(path) == errors
