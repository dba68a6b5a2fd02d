"""Changes to a block's text, and the memory of those that worked. None of this needs Lean."""

import pytest

from wayfinder.runtime.repair.memory import mend_between, recall
from wayfinder.runtime.repair.names import spellings
from wayfinder.runtime.repair.rewrites import Step
from wayfinder.runtime.repair.script import Script

HEAD = "theorem t : p := by\n  "


def script(text):
    return Script(HEAD, text, "", HEAD.index("by"))


@pytest.mark.parametrize(
    ("text", "first", "last", "new", "expected"),
    [
        ("a\n  -- why\n  b -- so\n  c", 1, 2, "", "a\n  -- why\n  -- so\n  c"),
        ("a -- so\n  b\n  -- last\n  c", 1, 3, "", "a -- so\n  -- last"),
        ("a; b; c", 1, 2, "", "a; c"),
        ("a\n  · b -- so\n    c", 1, 2, "· d", "a\n  -- so\n  · d"),
    ],
)
def test_comments_outlast_their_steps(text, first, last, new, expected):
    assert script(text).replaced(first, last, new).text == expected


def test_a_mend_is_recalled_only_for_the_same_error():
    mends = [mend_between("Type mismatch: term 3\n  h", "simpa [f] using h", "simpa [f] using! h")]
    assert [*recall(mends, "Type mismatch: term 7\n  g", "simpa using g x")] == ["simpa using! g x"]
    assert not [*recall(mends, "Unknown identifier `g`", "simpa using g x")]


def test_a_new_name_is_written_as_the_old_one_was():
    assert spellings("h.stale.mp", "Nat.stale", "Nat.fresh")[0] == "h.fresh.mp"
    assert spellings("stale", "Nat.stale", "Int.fresh")[0] == "Int.fresh"


def test_an_argument_with_an_index_is_one_argument():
    assert "rw [lemma h]" in Step("rw [lemma a[i]! h]", 4).with_other_arguments()
