import pytest

from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.lexer import Lexed
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.proofs import parts_around


@pytest.mark.parametrize(
    "steps",
    [
        ["intro h", "simp [a,\nb] at h", "exact h"],
        ["cases h with\n| inl a => simp; rfl\n| inr b =>\n  simp", "done"],
        ["constructor <;>\nsimp", "· simp; rfl", "calc a = b := h\n_ = c := g"],
        ["mvcgen\ninvariants\n· ⇓r => p\n· ⇓r => q\nwith grind", "· simp"],
        ["simp", "classical\nsimp\nrfl"],
    ],
)
def test_a_block_is_divided_into_its_tactics(steps):
    text = "\n".join(steps)
    assert [text[start:end] for start, end in blocks.steps(Lexed(text).code, 0, len(text))] == steps


@pytest.mark.parametrize(
    ("step", "inner"),
    [
        ("exact ⟨by use 1, 2, by simp⟩", ["use 1, 2, by simp"]),
        ("exact ⟨by show ∀ x, x = x; simp, f (by omega)⟩", ["show ∀ x, x = x; simp", "omega"]),
        (
            "induction n with\n| zero => rfl\n| succ n ih =>\n  cases n with\n  | _ => simp",
            ["rfl", "cases n with\n  | _ => simp"],
        ),
        ("calc a = b := by simp\n  _ = c := by\n    ring", ["simp", "ring"]),
        ("if p then\n  simp\nelse if q then\n  rfl\nelse\n  grind", ["simp", "rfl", "grind"]),
        ("case left h => exact h", ["exact h"]),
    ],
)
def test_the_blocks_in_a_tactic_are_found(step, inner):
    assert [step[start:end] for _, start, end in blocks.inner_blocks(step, 0, len(step))] == inner


@pytest.mark.parametrize(
    ("text", "widest"),
    [
        ("theorem t : p := by\n  simp [HERE] -- why\ntermination_by n\n", "by\n  simp [HERE]"),
        ("theorem t : p := f HERE\nlibrary_note x\n", "f HERE"),
        ("instance : C where\n  a := 1\n  b x := by\n    exact HERE\n  c := 2\n", "by\n    exact HERE"),
        ("instance : C where\n  a := f\n    HERE\n  c := 2\n", "f\n    HERE"),
        ("def f n := g n\ndecreasing_by\n  simp\n  exact HERE\n", "simp\n  exact HERE"),
    ],
)
def test_the_proof_around_an_error_is_found(text, widest):
    outline = Outline(text)
    start, end, _ = parts_around(outline.code, outline.commands[0], text.index("HERE"))[0]
    assert text[start:end] == widest
