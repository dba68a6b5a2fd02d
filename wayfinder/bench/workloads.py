"""Lean files of any size, for timing. No two of their theorems are alike, so no cache makes one free."""

from pathlib import Path

TRIVIAL = (
    "(a b : Nat) (h : a + {n} < b) : a < b + {n}",
    "(xs : List Nat) : (xs ++ [{n}]).length = xs.length + 1",
    "(p : Nat → Prop) (q : Prop) (h : p {n} ∧ q) : q ∧ p {n}",
    "(a : Int) : a + {n} - {n} = a",
)

SEARCHED = """namespace Forest{n}
inductive Tree where
  | leaf
  | node (left : Tree) (key : Nat) (right : Tree)
def Tree.flip : Tree → Tree
  | .leaf => .leaf
  | .node l k r => .node r.flip k l.flip
def Tree.keys : Tree → List Nat
  | .leaf => []
  | .node l k r => l.keys ++ k :: r.keys
def Tree.weight : Tree → Nat
  | .leaf => {n}
  | .node l k r => l.weight + k + r.weight
def Tree.depth : Tree → Nat
  | .leaf => 0
  | .node l _ r => max l.depth r.depth + 1
theorem flip_flip (t : Tree) : t.flip.flip = t := by sorry
theorem keys_flip (t : Tree) : t.flip.keys = t.keys.reverse := by sorry
theorem le_weight (t : Tree) : {n} ≤ t.weight := by sorry
theorem sum_le_weight (t : Tree) : t.keys.sum ≤ t.weight := by sorry
theorem depth_le_length (t : Tree) : t.depth ≤ t.keys.length := by sorry
end Forest{n}
"""

# True, and out of reach: the search runs for as long as it is allowed.
UNREACHABLE = """theorem euclid (n : Nat) : ∃ p, n < p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p := by sorry
theorem irrational (a b : Nat) (h : a * a = 2 * (b * b)) : b = 0 := by sorry
"""


def trivial(count: int, first: int = 1, proof: str = "by sorry") -> str:
    """Theorems that one of Lean's closers proves at once."""
    numbers = range(first, first + count)
    return "".join(f"theorem easy_{n} {TRIVIAL[(n - 1) % len(TRIVIAL)].format(n=n)} := {proof}\n" for n in numbers)


def searched(count: int, first: int = 1) -> str:
    """Groups of five theorems that need unfolding and induction."""
    return "".join(SEARCHED.format(n=n) for n in range(first, first + count))


def unreachable(count: int) -> str:
    """Pairs of theorems that stay open."""
    return "".join(f"namespace Far{n}\n{UNREACHABLE}end Far{n}\n" for n in range(count))


def long_goal(characters: int) -> str:
    """One theorem whose goal prints to about that length, nearly all of it hypotheses that do not matter."""
    name = "measurement_of_the_reservoir"
    line = "    (h{n} : " + " ∧ ".join(f"{name} {{n}} {k} ≠ {name} {k} {{n}}" for k in range(6)) + ")\n"
    lines = (line.format(n=n) for n in range(100, 100 + max(1, characters // len(line))))
    return f"opaque {name} : Nat → Nat → Nat\ntheorem long (a b : Nat)\n{''.join(lines)}    : a ≤ b + a := by sorry\n"


def project(files: int) -> dict[str, str]:
    """A Lake project in which one file in ten has holes."""
    sources = {
        f"Big/Part{n // 100}/File{n}.lean": trivial(4, 4 * n + 1, "by grind" if n % 10 else "by sorry")
        for n in range(files)
    }
    return {"lakefile.toml": 'name = "big"\n[[lean_lib]]\nname = "Big"\nglobs = ["Big.+"]\n', **sources}


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
