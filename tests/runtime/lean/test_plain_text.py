import pytest

from wayfinder.runtime.lean.plain.goals import has_metavariable, read_constant, read_goal, split_goals
from wayfinder.runtime.lean.plain.rewrite import Rewrite, Splice
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Lines


def test_words_in_comments_literals_and_names_are_no_holes():
    text = """\
/- sorry /- nested -/ sorry -/
def a := ("sorry \\" sorry", '"', r#"sorry " sorry"#, `sorry, «sorry», sorry', h.sorry, x[0]'p) -- sorry
macro "later" : tactic => `(tactic| sorry)
example : True := by admit
"""
    assert [text[start:end] for start, end in Outline(text).holes] == ["admit"]


def test_commands_have_their_names_prefixes_and_bodies():
    text = """\
namespace A.B
section
open Nat in
/-- Doc. -/
@[simp,
  grind =] private theorem one (h : x := by simp) : let y := 1; y = 1 := by
  open List in
  simp
end
  def _root_.two : Nat → Nat
    | 0 => by have := 1; exact this
end B
instance (priority := low) three : C where
  field := 1
"""
    named = [command for command in Outline(text).commands if command.name]
    assert [command.name for command in named] == ["A.B.one", "two", "A.three"]
    assert text[named[0].start :].startswith("open Nat in")
    assert text[: named[0].end].endswith("in\n  simp")
    assert [text[command.body :][:5] for command in named] == [":= by", "| 0 =", "where"]


def test_an_unclosed_bracket_does_not_hide_later_declarations():
    assert [each.name for each in Outline("def a := (1 +\ntheorem b : True := sorry").commands] == ["a", "b"]


def test_a_rewrite_keeps_columns_and_maps_back():
    copy = Rewrite("ab sorry cd\nef", [Splice(3, 8, "(much\nlonger)")])
    lines = Lines(copy.text)
    assert lines.position(copy.text.index("cd")).column == 9
    assert [copy.origin(lines.position(copy.text.index(word))) for word in ("b", "long", "cd", "ef")] == [
        1,
        None,
        9,
        12,
    ]


def test_a_goal_is_read_from_its_text():
    tree = "inductive Tree : Type\nnumber of parameters: 0\nconstructors:\nTree.leaf : Tree\nTree.node : Tree → Tree"
    size = "def Tree.size : Tree → Nat :=\nfun x => Tree.brecOn x Tree.size._f"
    constants = {"Tree": read_constant("Tree", tree, False), "Tree.size": read_constant("Tree.size", size, True)}
    printed = "case node\np : Prop\nt u✝ : Tree\nkey : p\nf : ∀ (n : Nat),\n  n < 3 → Nat\nz : Nat := 4\n"
    first, second = split_goals(printed + "⊢ ∀ (a b : Nat), a < b →\n    t.size = a\n⊢ True")
    goal = read_goal(first, constants)
    assert (goal.case, goal.head, goal.binders, second) == ("node", "∀", ("a", "b", "h"), "⊢ True")
    assert goal.definitions == goal.own == goal.calls == ("Tree.size",)
    assert [local.name for local in goal.locals if local.is_proof] == ["key"]
    assert (goal.locals[2].name, goal.locals[2].constructors, goal.locals[2].recursive) == ("u✝", 2, True)
    assert goal.locals[-1].value == "4"


@pytest.mark.parametrize(("goal", "expected"), [("⊢ a ≤ ?m", True), ("⊢ xs[i]? = xs.head?", False), ("⊢ ?m.3", True)])
def test_metavariables_are_told_from_question_marks(goal, expected):
    assert has_metavariable(goal) == expected
