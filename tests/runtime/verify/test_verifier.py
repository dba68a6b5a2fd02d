"""The second stage, given candidates that no sound search would make."""

import re
from contextlib import closing
from pathlib import Path

import pytest

import wayfinder
from wayfinder.runtime.lean.choose import open_backend
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.verify.verifier import Verifier
from wayfinder.settings import Settings

TEXT = """\
theorem first (n : Nat) : 0 + n = n := by sorry
opaque f : Nat → Nat
theorem unknown (n : Nat) : f n = 1 := by sorry
theorem user : f 2 = 1 := by sorry
theorem broken : f 3 = 3 := by exact nothing
theorem after_broken : f 3 = 3 := by sorry
axiom trusted : f 4 = 4
theorem after_axiom : f 4 = 4 := by sorry
section
variable (n : Nat) (big : 5 < n)
def small : Fin n := ⟨1, by sorry⟩
end
theorem easy : 1 < 2 := by sorry
theorem after_easy : 1 < 2 := by sorry
theorem steps : f 5 = 6 := by
  have step : 6 = f 5 := by sorry
  sorry
/-- warning: declaration uses `sorry` -/
#guard_msgs in
theorem guarded : True := by sorry
theorem huge : (1 <<< 20000000000) % 3 = 1 := by sorry
theorem last : 10 < 20 := by sorry
"""
GOOD = {"first": "omega", "last": "decide"}


@pytest.fixture(scope="module")
def verify(toolchain, tmp_path_factory):
    with closing(open_backend(lean_file(tmp_path_factory.mktemp("verify") / "A.lean", Settings()), Settings())) as lean:
        original = lean.load(TEXT)
        holes = {hole.declaration: hole for hole in original.holes}
        check, checks = lean.check, []
        lean.check = lambda *arguments: checks.append(arguments) or check(*arguments)

        def verify(axioms=(), conditional=False, **proofs):
            checks.clear()
            candidates = {holes[name]: proof for name, proof in {**GOOD, **proofs}.items()}
            verdict = Verifier(lean, TEXT, original, axioms).verify(candidates, conditional)
            written = {hole.declaration for hole in verdict.writable.edits}
            assert written >= GOOD.keys() and not verdict.refused.keys() & verdict.edits.keys()
            names = {hole: tuple(map(str, supports)) for hole, supports in verdict.rests_on.items()}
            outcomes = {hole.declaration: why for hole, why in {**names, **verdict.refused}.items()}
            return outcomes, written - GOOD.keys(), len(checks)

        yield verify


def test_sound_proofs_cost_one_elaboration(verify):
    outcomes, written, checks = verify(easy="decide", after_easy="exact easy")
    assert set(outcomes.values()) == {()} and written == {"easy", "after_easy"} and checks == 1


@pytest.mark.parametrize(
    ("name", "proof", "why"),
    [
        ("unknown", "exact unknown n", "termination"),
        ("unknown", "skip", "unsolved goals"),
        ("unknown", "exact sorryAx _ false", "sorryAx"),
        ("unknown", "apply?", r"apply\?"),
        ("easy", "grind +suggestions", "suggestions"),
        ("easy", "decide\n#exit", "holds"),
        ("easy", "native_decide", "native_decide"),
        ("small", "omega", "changes the type or the value of small"),
        ("guarded", "trivial", "guard_msgs"),
        ("huge", "decide", "."),
    ],
)
def test_a_bad_proof_is_refused_and_its_neighbours_stand(verify, name, proof, why):
    outcomes, written, _ = verify(**{name: proof})
    assert re.search(why, outcomes[name]) and not written


def test_what_a_conditional_proof_rests_on_is_named(verify):
    proofs = {"user": "exact unknown 2", "after_broken": "exact broken", "after_axiom": "exact trusted"}
    outcomes, written, _ = verify(**proofs, after_easy="exact easy", steps="exact step.symm")
    assert not written
    assert {name: names for name, names in outcomes.items() if names} == {
        "user": ("unknown",),
        "after_broken": ("broken",),
        "after_axiom": ("trusted",),
        "after_easy": ("easy",),
        "steps": ("the hole at 16:28",),
    }
    assert verify(**proofs, conditional=True)[1] == proofs.keys()


def test_the_settings_allow_axioms(verify):
    assert verify(["trusted", "native"], after_axiom="exact trusted", easy="native_decide")[1] == {
        "after_axiom",
        "easy",
    }


def test_nothing_else_makes_a_verified_proof():
    sources = Path(wayfinder.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "Verified(" in path.read_text(encoding="utf-8")] == ["verifier.py"]
