"""The check that plain `lean` makes. In each text, `⟦..⟧` marks a fill."""

import json
import re

import pytest

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.plain import check as check_module
from wayfinder.runtime.lean.plain.check import MESSAGE, check, elaborate
from wayfinder.runtime.lean.plain.reliance import UNCHECKED
from wayfinder.runtime.lean.plain.witnesses import COMPILED
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.spans import Lines, Position, Span
from wayfinder.settings import Settings

CASES = """\
opaque f : Nat → Nat
theorem open_lemma : f 0 = 1 := sorry
theorem broken : f 1 = 1 := by exact no_such_lemma
axiom known {p : Prop} : p
namespace Inner
private axiom propext : f 9 = 9
private theorem clean (n : Nat) : n + 0 = n := by ⟦rfl⟧ -- rests on
protected theorem on_a_hole : f 0 > 0 := by ⟦simp [open_lemma]⟧ -- rests on 2
theorem on_an_error : f 1 = 1 := ⟦by exact broken⟧ -- rests on broken
theorem on_an_axiom : f 2 = 1 := ⟦known⟧ -- rests on known
theorem on_a_look_alike : f 9 = 9 := ⟦Inner.propext⟧ -- rests on Inner.propext
end Inner
theorem on_the_compiler : 10 * 10 = 100 := by ⟦native_decide⟧ -- rests on native
example : f 0 = 1 := ⟦open_lemma⟧ -- rests on 2
example (a b : Nat) : a + b = b + a := by ⟦omega⟧ -- rests on
instance : Inhabited { n // f n = 1 } := ⟨0, ⟦open_lemma⟧⟩ -- rests on 2
theorem after_a_step : f 3 = 1 := by
  have step : f 3 + 1 = 2 := sorry
  ⟦omega⟧ -- rests on 18
theorem before_a_step : f 4 = 1 := by
  suffices step : f 4 + 1 = 2 by ⟦omega⟧ -- rests on 22
  sorry
theorem beside_a_hole (n : Nat) : f 5 = 1 ∧ n ≤ n ∧ f 6 = 1 := by
  refine ⟨?_, ?_, ?_⟩
  · have step : f 5 + 1 = 2 := sorry
    omega
  · ⟦omega⟧ -- rests on
  · sorry
theorem through_itself : ∀ n : Nat, n = n ∧ f 7 = 1
  | 0 => sorry
  | n + 1 => by ⟦exact ⟨rfl, (through_itself n).2⟩⟧ -- rests on 30
def with_an_unused_part : Nat := 1
where part : f 8 = 1 := ⟦known⟧ -- rests on known
set_option warn.sorry false in
/-- The warning is hidden. -/
theorem hidden : f 0 = 1 := ⟦open_lemma⟧ -- rests on 2
mutual
theorem ping : ∀ n : Nat, n + 0 = n
  | 0 => ⟦by rfl⟧ -- rests on
  | n + 1 => congrArg (· + 1) (pong n)
theorem pong : ∀ n : Nat, n + 0 = n
  | 0 => rfl
  | n + 1 => congrArg (· + 1) (ping n)
end
theorem in_a_sketch (a b : Nat) (h : a < b) : a ≠ b := by
  have far : f a = b := sorry
  have near : a + 1 ≤ b := by ⟦exact h⟧ -- rests on 46
  omega
theorem in_a_pair (n : Nat) : f 1 = 0 ∧ n = n := ⟨sorry, ⟦rfl⟧⟩ -- rests on
macro "claim " t:term " by_proof " p:term : command => `(example : $t := $p)
theorem innocent : True := trivial
claim f 0 = 1 by_proof ⟦open_lemma⟧ -- rests on ?
"""


@pytest.fixture(scope="module")
def checked(toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")

    def run(marked):
        text = re.sub("[⟦⟧]", "", marked)
        lines = Lines(text)
        spans = [(m.start() - 2 * i, m.end() - 2 * i - 2) for i, m in enumerate(re.finditer("⟦.*?⟧", marked))]
        edits = {
            Span(lines.position(start), lines.position(end), text[start:end]): text[start:end] for start, end in spans
        }
        return check(LeanFile(folder / "A.lean", "A", toolchain, folder), EditedText(text, edits), 4096, 600)

    return run


def test_each_fill_is_traced_to_what_it_rests_on(checked):
    result = checked(CASES)
    found = {
        start.line: {*(str(hole.line) for hole in reliance.holes), *reliance.names}
        for start, reliance in result.reliance.items()
    }
    expected = {
        number: {UNCHECKED if word == "?" else word for word in line.partition("-- rests on")[2].split()}
        for number, line in enumerate(CASES.splitlines(), 1)
        if "⟦" in line
    }
    assert found == expected
    assert [error.start for error in result.errors] == [(3, 37)]


def test_a_proof_that_gives_a_definition_an_argument_changes_its_type(checked):
    text = """\
variable (n : Nat) (positive : n > 0)
def below : {{ i // i < n }} := ⟨0, {0}⟩
instance : Inhabited (Fin n) := ⟨0, {0}⟩
theorem stated : (sorry : Nat) = 3 := sorry
"""
    before, after = checked(text.format("sorry")).declarations, checked(text.format("⟦by omega⟧")).declarations
    assert before.keys() == after.keys()
    assert [name for name in before if before[name] == after[name]] == ["stated"]
    assert len(before) == 3


def test_a_theorem_that_cites_itself_is_an_error(checked):
    assert checked("theorem t (n : Nat) : n = 7 := by ⟦exact t n⟧").errors


def test_a_module_file(checked):
    result = checked("module\npublic theorem a : 1 = 2 := sorry\npublic theorem b : 2 = 1 := by ⟦exact a.symm⟧")
    assert [reliance.holes for reliance in result.reliance.values()] == [{(2, 28)}]
    assert not any(reliance.names for reliance in result.reliance.values())


@pytest.fixture
def refusing(monkeypatch):
    """As before 4.30, `#print axioms` is an error in a `module`. Gives the texts that Lean was handed."""
    texts = []

    def as_older(file, text, *more):
        texts.append(text)
        return elaborate(
            file, text.replace("#print axioms", "#check absent") if text.startswith("module") else text, *more
        )

    monkeypatch.setattr(check_module, "elaborate", as_older)
    return texts


def test_a_module_file_where_lean_will_not_print_axioms(checked, refusing):
    text = """\
module
public opaque f : Nat → Nat
public theorem open_lemma : f 0 = 1 := sorry
private axiom known : f 1 = 1
namespace Inner
theorem clean {α : Type u} (xs : List α) : xs ++ [] = xs := by ⟦simp⟧
public theorem on_a_hole : f 0 > 0 := by ⟦simp only [open_lemma, Nat.one_pos]⟧
theorem on_an_axiom (h : True) : f 1 = 1 := ⟦by cases h with | intro => exact known⟧
example (a b : Nat) : a + b = b + a := by ⟦omega⟧
def data {α : Type u} (xs : List α) : Fin (xs.length + 1) := ⟨0, ⟦by omega⟧⟩
"""
    found = {at.line: (set(each.holes), set(each.names)) for at, each in checked(text).reliance.items()}
    clean = (set(), set())
    assert found == {6: clean, 7: ({(3, 39)}, set()), 8: (set(), {"known"}), 9: clean, 10: clean}
    assert any(text.startswith(f"import {COMPILED}") for text in refusing)


def test_there_the_proofs_in_its_imports_are_seen(toolchain, refusing, write):
    write("lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "P"\n')
    write("P/Hidden.lean", "module\npublic axiom deep : 1 = 2\n")
    write("P/Base.lean", "module\nimport P.Hidden\npublic theorem unsound : 2 = 1 := deep.symm\n")
    text = "module\nimport P.Base\ntheorem a : 1 = 2 := sorry\ntheorem b : 1 < 2 := sorry\n"
    fills = {
        Span(Position(line, 21), Position(line, 26), "sorry"): by
        for line, by in {3: "unsound.symm", 4: "Nat.one_lt_two"}.items()
    }
    result = check(lean_file(write("P/Top.lean", text), Settings()), EditedText(text, fills), 4096, 600)
    assert {at.line: each.names for at, each in result.reliance.items()} == {3: {"deep"}, 4: set()}


def test_there_a_proof_below_an_error_is_not_clean(checked, refusing):
    result = checked("module\ntheorem b : 1 = 2 := rfl\ntheorem a : 1 = 1 := ⟦rfl⟧\n")
    assert [each.names for each in result.reliance.values()] == [{UNCHECKED}]


def test_messages_are_read_with_their_keys_in_either_order():
    said = {"caption": "", "data": "x", "pos": {"column": 0, "line": 1}, "severity": "error"}
    for keys, ending in [(said, "\n"), (reversed(said), "\n"), (reversed(said), "\r\n")]:
        line = "noise" + json.dumps({key: said[key] for key in keys}, separators=(",", ":")) + ending
        assert json.loads(MESSAGE.search(line.encode())[0]) == said


def test_a_missing_import_is_named(checked):
    with pytest.raises(WayfinderError, match=r"imports cannot be loaded.*Nowhere"):
        checked("import Nowhere\nexample : True := sorry")


def test_lean_s_death_is_not_taken_for_silence(checked):
    with pytest.raises(WayfinderError, match="Lean"):
        checked("example : (1 <<< 20000000000) % 3 = 1 := by ⟦simp⟧")
