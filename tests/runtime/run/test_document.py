"""An open document. Each `#eval` counts in a file how often Lean elaborates it."""

import re
import threading
from contextlib import closing

import pytest

from wayfinder import Prover
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.syntax.spans import Lines, Span
from wayfinder.runtime.verify.verifier import Verifier
from wayfinder.settings import Settings

pytestmark = pytest.mark.usefixtures("toolchain")


@pytest.fixture
def opened(tmp_path):
    with closing(Document(lean_file(tmp_path / "A.lean", Settings()), Settings())) as document:

        def load(text):
            document.update(text, Settings())
            return document.load().elaboration

        yield document, load


def test_an_edit_elaborates_again_only_from_the_command_that_changed(tmp_path):
    log = tmp_path / "log"
    counted = f'#eval IO.FS.withFile "{log}" .append (·.putStr "{{}}")\n'
    with Prover(tmp_path, jobs=1, no_cache=True) as prover:
        for number in (1, 2):
            text = f"{counted.format('a')}theorem t : {number} < 3 := by sorry\n"
            assert prover.prove_text(text).counts["proved"] == 1
        assert log.read_text() == "a"
        assert prover.prove_text(counted.format("b") + "theorem t : 2 < 3 := by sorry\n").counts["proved"] == 1
        assert log.read_text() == "ab"


@pytest.mark.parametrize("more", ["\n  + 1", "0", " + 1", "\n-- a remark\n  + 1"])
def test_an_edit_that_continues_a_command_is_seen(opened, more):
    _, load = opened
    before = load("def a := 0\ndef b := 1").declarations
    after = load(f"def a := 0\ndef b := 1{more}").declarations
    assert before["a"] == after["a"] and before["b"] != after["b"]


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("Nat.no_such_lemma", "Nat.add_comm", None),
        ("rw [Nat.no_such_lemma]", "omega", None),
        ("Nat.no_such_lemma", "Nat.mul_comm", "rewrite"),
        ("a + b = b + a := by\n  rw [Nat.no_such_lemma]", "a = a := by\n  rfl", "changes the type or the value of t"),
    ],
)
def test_any_span_can_be_verified(opened, old, new, why):
    document, load = opened
    text = "theorem t (a b : Nat) : a + b = b + a := by\n  rw [Nat.no_such_lemma]\n"
    span = Span(*map(Lines(text).position, (text.index(old), text.index(old) + len(old))), old)
    verdict = Verifier(document.backend, text, load(text)).verify({span: new})
    assert re.search(why, verdict.refused[span]) if why else verdict.rests_on == {span: ()}


def test_a_search_can_be_cancelled_and_the_next_goes_on(tmp_path):
    text = "opaque f : Nat → Nat\ntheorem t (n : Nat) : f n = f (n + 0) := by sorry\n"
    with Prover(tmp_path, jobs=1, timeout=3600, no_cache=True) as prover:
        assert prover.prove_text(text).counts["proved"] == 1
        threading.Timer(2, prover.cancel).start()
        (hole,) = prover.prove_text(text.replace("n + 0", "n + 1")).holes
        assert (hole.status, hole.reason) == ("open", "the search was cancelled")
        assert prover.prove_text(text).counts["proved"] == 1
