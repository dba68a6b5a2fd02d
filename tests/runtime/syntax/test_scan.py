import pytest

from wayfinder.runtime.syntax.scan import Scan, imports_in


@pytest.mark.parametrize(
    ("text", "holes"),
    [
        ("-- sorry\n/- a /- nested -/ sorry -/ /-- admit -/", 0),
        ('def a := "sorry \\" admit"', 0),
        ('def a := r#"x " sorry"#', 0),
        ("def sorry_free := not_sorry sorry'", 0),
        ("def a := '\"'\ntheorem t : p := sorry", 1),
        ('def a := "--" ++ sorry', 1),
        ('def a := "/-"\nexample : p := by admit', 1),
        ("theorem f' (a' : p) : a' <--> a' := sorry", 1),
        ('def «a"b» := sorry', 1),
        ("example : p := xs[0]'sorry", 1),
    ],
)
def test_only_code_can_hold_a_hole(text, holes):
    scan = Scan(text)
    assert (len(scan.words), scan.may_have_holes) == (holes, bool(holes))


def test_a_string_may_splice_in_a_hole():
    assert Scan('def a := s!"{xs[0]\'(by sorry)}"').words == [(1, 23)]
    assert Scan('def a := own_syntax "{f "--"}" ++ sorry').may_have_holes


SKIPS = """\
theorem kept : p := sorry
theorem gone : p := sorry -- wayfinder: skip
-- wayfinder: skip (an exercise)
open Nat
/-- A theorem. -/
@[simp] private theorem two : p ∧ q := by
  constructor
  · sorry -- gone
  · sorry -- gone
theorem half : p ∧ q := by
  constructor
  · sorry
  --wayfinder:skip
  · sorry -- gone
-- wayfinder: skip
def no_hole := 1
theorem kept_too : p := sorry
def text := "-- wayfinder: skip" ++ sorry
"""


def test_skip_comments():
    scan, lines = Scan(SKIPS), SKIPS.split("\n")
    skipped = [word.line for word in scan.words if scan.skips(word, scan.declaration_around(word)[0])]
    assert skipped == [number for number, line in enumerate(lines, 1) if "gone" in line]
    assert not scan.skips_file and Scan("\n-- wayfinder: skip-file\n").skips_file


def test_imports():
    text = "/- import No -/ module\npublic import A.B -- c\nmeta import all «C D».E\n\ndef x := 1\nimport Late"
    assert imports_in(text)[0] == ["A.B", "«C D».E"]
