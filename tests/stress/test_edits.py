"""Under any mix of Unicode and line ends, only a hole's own bytes change."""

import codecs

from wayfinder import Prover

# Wide, combining and reversed characters, and those that other readers take for line ends.
CHARACTERS = "az é𝓡😀漢\u0301\u200d\u202e\ufeff\u0085\u2028\u2029\x0b\x0c\x1c\t\r\"'\\"
NAMES = ("n", "𝓝", "α₁", "«a 😀 b»", "ℕ'")
# The text before and after a hole.
SHAPES = (
    ("theorem t{i} ({x} : Nat) : {x} + {i} ≥ {x} := {note} by ", ""),
    ("example ({x} : Nat) : {note} {x} < {x} + {i} + 1 := ", ""),
    ("example ({x} : Nat) : True ∧ 0 * {x} ≤ {i} := ⟨trivial, {note} ", "⟩"),
    ("example ({x} : Nat) : {x} ≤ {x} * ({i} + 1) ∨ {x} = {x} := by\n  {note}\n  right\n  ", ""),
    ("example ({x} : Nat) : double {x} = 2 * {x} := {note} by\n  ", ""),
)
DOUBLE = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2\n"


def pieces_of_a_file(chance):
    """The bytes between its holes."""
    endings = chance.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])

    def noise():
        return "".join(chance.choices(CHARACTERS, k=chance.randrange(12))) + chance.choice(["", " sorry ", "\udcff"])

    def saved(text):
        ended = "".join(chance.choice(endings) if character == "\n" else character for character in text)
        return ended.encode(errors="surrogateescape")

    texts = [DOUBLE]
    for index, (before, after) in enumerate(chance.choices(SHAPES, k=6)):
        texts[-1] += before.format(i=index, x=chance.choice(NAMES), note=f"/- {noise()} -/")
        texts.append(f"{after} -- {noise()}\n")
    pieces = [*map(saved, texts[:-1]), saved(texts[-1][: chance.choice([None, -1])])]
    return [chance.choice([b"", codecs.BOM_UTF8]) + pieces[0], *pieces[1:]]


def test_only_the_holes_change(toolchain, write, chance, effort):
    with Prover(offline=True, no_cache=True, jobs=1, timeout=120) as prover:
        for number in range(3 * effort):
            pieces = pieces_of_a_file(chance)
            path = write(f"Mixed{number}.lean", b"sorry".join(pieces))
            report = prover.prove(path, write=True)
            assert [hole.status for hole in report.holes] == ["proved"] * (len(pieces) - 1), report
            rest = path.read_bytes()
            for piece, hole in zip(pieces, report.holes, strict=False):
                piece = piece.rstrip(b" ") if hole.proof.startswith("\n") else piece
                proofs = [hole.proof.replace("\n", ending).encode() for ending in ("\n", "\r\n")]
                rest = next(rest.removeprefix(piece + proof) for proof in proofs if rest.startswith(piece + proof))
            assert rest == pieces[-1]
