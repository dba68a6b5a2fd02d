import pytest

from wayfinder.model.goalshape import SHAPE_SIZE, shape
from wayfinder.model.goaltext import connective, parse, premise_text, words


def test_a_goal_keeps_wrapped_hypotheses_whole_and_drops_types_and_the_case():
    goal = parse("case cons\nα : Type u\na b : α\nh✝¹ :\n  a =\n    b\n⊢ b = a\n\ncase nil\n⊢ False")
    assert [(each.names, each.type, each.is_proof) for each in goal.hypotheses] == [
        (("a", "b"), ("α",), False),
        (("h✝¹",), ("a", "=", "b"), True),
    ]
    assert goal.target == ("b", "=", "a")
    assert goal.locals == {"α", "a", "b", "h✝¹"}


def test_the_binders_of_a_premise_become_hypotheses():
    premise = parse(premise_text("List.foo", "∀ {α : Type u} [BEq α] (l : List (α × α)), l ++ [] = l"))
    assert premise.name == ("List", ".", "foo")
    assert [" ".join(each.type) for each in premise.hypotheses] == ["BEq α", "List ( α × α )"]
    assert premise.target == words("l ++ [] = l")


@pytest.mark.parametrize(
    ("term", "loosest"),
    [
        ("a = b ∧ c < d", "∧"),
        ("(p ∨ q) ↔ r", "↔"),
        ("p → ∃ x, q x ↔ r", "→"),
        ("∀ x, p", "∀"),
        ("P (a = b)", ""),
        ("", ""),
    ],
)
def test_the_loosest_connective(term, loosest):
    assert connective(words(term))[0] == loosest


def test_a_shape_ignores_names_and_sees_structure():
    assert shape("x : Nat\nh : foo x = 1\n⊢ foo x = 1") == shape("y : Ring\nhy : bar y = 1\n⊢ bar y = 1")
    assert shape("⊢ f a = f a") != shape("⊢ f a = f b")
    assert {len(shape(text)) for text in ("", "⊢", ")) ∀ ,", "∀ (")} == {SHAPE_SIZE}
