"""The worker on an older Lean with no C compiler, as far as the pinned one can stand in for that.

The sources are compiled with the older `do` elaborator, and without the names that later releases brought. So every
older form in `Compat.lean` is taken, and a use of such a name in any other file fails to compile.
"""

import re

import pytest

from wayfinder import Prover
from wayfinder.runtime.lean import choose, programs
from wayfinder.runtime.lean.worker import Worker
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.project.toolchain import VERSION
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.settings import Settings

SOURCES = {path.name: path.read_text(encoding="utf-8") for path in programs.SOURCES.glob("*.lean")}
LATER = re.compile(
    r"Syntax\.Range|Pos\.Raw|forceExit|package\?|cmds(?= :=)|isBuiltin|hasData|header\.modules|enableLog|Level\.one"
    r"|getLocalConstantInfos|unresolveNameGlobalAvoidingLocals\?|privateToUserName(?!\?)|trySuggestionExtension"
    r"|(?<=find\? \()level"
)
# What the older forms use and the pinned Lean no longer has.
STAND_INS = {
    "exact String.Range": "exact Syntax.Range",
    "exact String.extract": "exact String.Pos.Raw.extract",
    "``sorryAx, value }": "``sorryAx, value, isBuiltin := true }",
    "CollectAxioms.collect": "Nat.zero",
}


def as_older(text):
    text = LATER.sub(r"absent_\g<0>", text)
    for old, new in STAND_INS.items():
        text = text.replace(old, new)
    return text.replace("\nopen Lean", "\nset_option backward.do.legacy true\nopen Lean", 1)


@pytest.fixture
def pinned(toolchain):
    if toolchain.version != VERSION:
        pytest.skip("it is the pinned Lean that stands in for the others")
    return toolchain


@pytest.fixture
def older(pinned, write, tmp_path, monkeypatch):
    for name, text in SOURCES.items():
        write(f"sources/{name}", as_older(text))
    for module in (programs, choose):
        monkeypatch.setattr(module, "SOURCES", tmp_path / "sources")
    monkeypatch.setenv("LEAN_CC", "no-such-compiler")
    assert programs.build(pinned, "Worker").name == programs.LAUNCHER


def test_the_pinned_lean_needs_no_form_but_its_own(pinned, write, tmp_path, monkeypatch):
    """A slip in a first form would otherwise pass unseen, and cost a feature."""
    first_forms = re.sub(
        r"(first\n  \| exact .*\n(?:   .*\n)*)  \| exact .*\n(?:   .*\n)*", r"\1", SOURCES["Compat.lean"]
    )
    assert first_forms.count("\n  | exact") == len(re.findall("first\n", first_forms))
    write("Compat.lean", first_forms.replace("Function.const _ false CollectAxioms.collect", "true"))
    write("Compat2.lean", SOURCES["Compat.lean"] + "#guard Wayfinder.axiomsAreStored\n")
    monkeypatch.setattr(programs, "SOURCES", tmp_path)
    for module in ("Compat", "Compat2"):
        assert (programs._module(pinned, module) / f"{module}.olean").is_file()


def test_no_pattern_has_a_type_before_its_arrow():
    """Lean parses that from 4.30, and no option brings the older parser back."""
    assert [name for name, text in SOURCES.items() if re.search(r"let (mut )?[({⟨][^←\n]*[)}⟩] : [^=\n]*←", text)] == []


@pytest.mark.parametrize("header", ["module\n", ""])
def test_each_status_is_right(older, write, tmp_path, header):
    """A `module` sees no imported proof. The project has a module with the name of one of the worker's own."""
    write("p/lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "Code"\n')
    write("p/Code/Hidden.lean", "module\npublic axiom deep : 1 = 2\n")
    library = """module
import Code.Hidden
public section
def f (n : Nat) := n
theorem sound : f 0 = 0 := by simp [f]
theorem unsound : f 1 = 2 := by simpa [f] using deep
theorem unproved : f 2 = 3 := sorry
"""
    write("p/Code.lean", library)
    goals = {"plain": "∀ a b : Nat, a + b = b + a", "clean": "f 0 = 0", "deep'": "f 1 = 2", "hollow": "f 2 = 3"}
    text = f"{header}import Code\n" + "".join(f"theorem {name} : {goal} := by sorry\n" for name, goal in goals.items())
    path = write("p/Code/Use.lean", text)
    tactics = ["omega", "exact sound", "exact unsound", "exact unproved"]
    worker = Worker(lean_file(path, Settings()), Settings())
    try:
        holes = worker.load(text).holes
        fills = dict(zip(holes, tactics, strict=True))
        outcomes = [worker.run(worker.states(hole)[0], tactic, 60) for hole, tactic in fills.items()]
        checked = worker.check(EditedText(text, fills))
        again = [worker.run(worker.states(hole)[0], tactic, 60) for hole, tactic in fills.items()]
    finally:
        worker.close()
    assert [(each.error, each.states) for each in outcomes] == [(None, ())] * 4 and not checked.errors
    rests_on = [set(), set(), {"deep"}, {"unproved"}]
    assert [checked.reliance[hole.start].names for hole in holes] == [each.reliance.names for each in again] == rests_on


def test_a_file_is_proved_and_refuted(older, write):
    text = """\
opaque g : Nat → Nat
private axiom g_one : g 1 = 1
private theorem g_small : ∀ n, g n ≤ g n + 1 := sorry
theorem easy (xs : List Nat) : xs.reverse.length = xs.length := by sorry
theorem assumed : g 1 = 1 := sorry
theorem wrong (n : Nat) : n * n = n := sorry
"""
    path = write("A.lean", text)
    with Prover(path.parent, offline=True, jobs=1, no_cache=True, timeout=4) as prover:
        report = prover.prove(path)
    assert [hole.status for hole in report.holes] == ["proved", "proved", "conditional", "open"]
    assert report.holes[-1].false
