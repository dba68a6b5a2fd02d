"""Making problems, solving them, and what their records hold."""

import json
import random

import pytest

from wayfinder.bench.study import generated as generating
from wayfinder.bench.study.expressions import LIST, NAT, Definition, Guess, Typed
from wayfinder.bench.study.library import copied, modules
from wayfinder.bench.study.programs import Program, program
from wayfinder.bench.study.solver import open_solver, posed
from wayfinder.errors import WayfinderError
from wayfinder.model.decoding import Decoder
from wayfinder.model.holdout import is_held_out
from wayfinder.model.slots import TOKENS, Context
from wayfinder.runtime.lemmas.plain import Plain
from wayfinder.runtime.lemmas.terms import Claim
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.settings import Settings
from wayfinder.train.problems import SUFFIX, problem_line, read_problems

CHAIN = """\
inductive Chain where
  | stop : Chain
  | link : Nat → Chain → Chain

def weight : Chain → Nat
  | .stop => 0
  | .link mass rest => 2 * mass + weight rest

def carry : Chain → Nat → Nat
  | .stop, load => load
  | .link mass rest, load => carry rest (load + 2 * mass)
"""
CARRYING = posed(CHAIN, "(chain : Chain) : carry chain 0 = weight chain")
OWN_NAMES = ("Chain", "chain", "stop", "link", "weight", "carry", "mass", "load")
LOOPING = posed(
    """\
def odd (items : Array Nat) : Nat := Id.run do
  let mut found := 0
  for i in [0:items.size] do
    if items[i]! % 2 = 1 then
      found := found + 1
  return found
""",
    "(items : Array Nat) : odd items ≤ items.size",
)


@pytest.fixture(scope="module")
def solver(toolchain):
    with open_solver(Settings(timeout=60)) as opened:
        yield opened


@pytest.fixture(scope="module")
def carrying(solver):
    return solver.solve("carrying", CARRYING)


@pytest.fixture(scope="module")
def looping(solver):
    return solver.solve("looping", LOOPING)


def candidates(problem):
    return [(goal, each) for goal in problem.goals for each in goal.candidates]


def test_a_seed_gives_one_program_and_another_seed_another():
    texts = [program(seed).text for seed in range(300)]
    assert len(set(texts)) == 300 and program(7).text == texts[7]
    for form in ("inductive", "let rec", "where\n  go", "foldl", "for x in", "while", "break", ": Prop", ": Int"):
        assert any(form in text for text in texts), form


def test_lean_accepts_the_programs(solver):
    for seed in range(4):
        assert solver.load(program(seed).text).errors == (), seed


def test_statements_are_true_and_about_meaningful_functions(solver, monkeypatch):
    items = (Typed("t", LIST),)

    def walking(name, result, empty, step, *guesses):
        body = f"\n  match t with\n  | [] => {empty}\n  | x :: rest => {step}"
        return Definition(name, items, result, body, tuple(Guess(items, each) for each in guesses))

    definitions = (
        walking("heavy", NAT, "0", "heavy rest + x + 1", "t.length ≤ heavy t", "heavy t ≤ t.length"),
        walking("illTyped", NAT, "0", "rest"),
        walking("constant", NAT, "0", "constant rest * x"),
        walking("same", LIST, "[]", "x :: same rest"),
        walking("backwards", LIST, "[]", "backwards rest ++ [x]"),
    )
    monkeypatch.setattr(generating, "program", lambda _: Program((), definitions))
    problems = generating.generated(solver, 0, 30)
    statements = [each.source.partition("theorem problem : ")[2].partition(" :=")[0] for each in problems]
    assert {name for each in problems for name in each.about} == {"heavy", "backwards"}
    assert "∀ (t : List Nat), t.length ≤ heavy t" in statements
    assert "∀ (t : List Nat), heavy t ≤ t.length" not in statements
    assert "∀ (xs : List Nat), heavy (backwards xs) = heavy xs" in statements
    assert solver.load(problems[-1].source).errors == ()


def test_a_record_has_the_stuck_goal_and_the_claim_that_closed_it(carrying):
    assert carrying.outcome == "proved" and carrying.used >= 1
    goal, claim = next((goal, each) for goal, each in candidates(carrying) if each.fate == "used" and each.helped)
    assert goal.goal.inductive and goal.in_proof and goal.depth and claim.seconds > 0
    lemma = carrying.lemmas[claim.lemma]
    assert lemma.fate == "used" and " ".join(lemma.text.split()) in " ".join(carrying.proof.split())
    further = next(each for each in carrying.goals if each.lemma == claim.lemma)
    assert further.parent is None and further.goal and further.depth > 1
    assert carrying.goals[0].depth > goal.depth
    defined = [each for each in carrying.theory.symbols if each.role == "recursive" and each.name is None]
    assert [len(each.equations) for each in defined] == [2, 2]
    terms = json.dumps([carrying.theory, [(each.goal, each.candidates) for each in carrying.goals]])
    assert "HAdd.hAdd" in terms and not [name for name in OWN_NAMES if name in terms]


def test_a_record_has_the_invariant_as_a_term(looping):
    (invariant,) = [each for _, each in candidates(looping) if each.fate == "used"]
    assert looping.outcome == "proved" and invariant.helped and invariant.term[0] == "fun"
    assert looping.theory.symbols[invariant.loop[0]].name in ("ForIn.forIn", "List.foldl")


def test_other_outcomes(solver):
    assert solver.solve("easy", posed(CHAIN, ": weight .stop = 0")).outcome == "easy"
    assert solver.solve("false", posed(CHAIN, "(c : Chain) : weight c = 0")).outcome == "false"
    assert solver.solve("ill typed", posed(CHAIN, ": weight 0 = 0")) is None


def test_records_are_read_back_and_others_refused(carrying, looping, write):
    path = write(f"a{SUFFIX}", problem_line(carrying) + problem_line(looping))
    assert [*read_problems(path.parent)] == [carrying, looping]
    for text, said in (('{"version": 2}\n', "has version 2.*\n.*new folder"), ("[1]\n", ":1 is not the record")):
        with pytest.raises(WayfinderError, match=said):
            next(read_problems(write(f"b{SUFFIX}", text)))


def test_library_theorems_are_about_copies(solver):
    problems = {each.name: each.source for each in copied(solver, "Init.Data.List.TakeDrop", 0)}
    assert "List.takeWhile_cons" not in problems  # It only unfolds a definition.
    source = problems["List.take_length"]
    assert "def f0" in source and "take" not in source
    assert solver.solve("copy", source).proof


def test_held_out_modules_give_no_problem(solver, toolchain):
    assert is_held_out("Init.Data.List.Find")
    assert "Init.Data.List.Lemmas" in modules(toolchain) and not any(map(is_held_out, modules(toolchain)))
    with pytest.raises(WayfinderError, match="held out"):
        copied(solver, "Init.Data.List.Find", 0)


def test_the_command_writes_a_file_for_each_seed_and_resumes(wayfinder, tmp_path):
    arguments = ("study", "--out", tmp_path, "--seed", 5, "--timeout", 0.2, "--jobs", 1)
    assert wayfinder(*arguments, "--programs", 1).returncode == 0
    path = tmp_path / f"program.5{SUFFIX}"
    written = path.read_bytes()
    assert {each.source.partition("\ntheorem")[0] for each in read_problems(path)} == {program(5).text}
    again = wayfinder(*arguments, "--programs", 1000, "--minutes", 1e-9)
    assert "1 files were done before" in again.stdout and [*tmp_path.iterdir()] == [path]
    assert path.read_bytes() == written
    path.write_text('{"version": 0}\n')
    refused = wayfinder(*arguments)
    assert refused.returncode == 2 and "has version 0" in refused.stderr


def decoded(context, tokens, is_invariant=False):
    decoder = Decoder(context, is_invariant)
    for token in tokens:
        decoder.push(token)
    assert not decoder.allowed
    return decoder.term


def test_recorded_claims_and_invariants_are_decoded(carrying, looping):
    for problem in (carrying, looping):
        for goal, each in candidates(problem):
            context = Context(problem.theory, problem.goals[0].goal, goal.goal)
            if each.loop:
                tokens = context.invariant(each.loop, each.term)
                term = decoded(context, tokens[len(context.invariant(each.loop)) :], is_invariant=True)
                assert context.invariant(each.loop, term) == tokens
            else:
                assert decoded(context, context.claim(each.term)[1:]) == each.term


def live(solver, source):
    """The hole's goal as a context, with what is needed to give a term back to Lean."""
    backend = solver.document.backend
    (state,) = backend.states(solver.load(source).holes[0])
    (vocabulary := Vocabulary(backend)).enter(state)
    plain = Plain(vocabulary)
    goal = plain.goal(vocabulary.sequent(state, whole=True), (), {})
    return Context(plain.theory(), goal, goal), plain, vocabulary, state


def test_tokens_are_the_same_live_recorded_and_renamed(solver, carrying):
    renamed = CARRYING
    for at, name in enumerate(OWN_NAMES):
        renamed = renamed.replace(name, f"other{9 - at}")
    recorded = Context(carrying.theory, carrying.goals[0].goal, carrying.goals[0].goal).tokens
    assert live(solver, renamed)[0].tokens == recorded
    assert live(solver, CARRYING.replace("load + 2 * mass", "2 * mass + load"))[0].tokens != recorded


def test_lean_accepts_whatever_the_decoder_allows(solver):
    context, plain, vocabulary, state = live(solver, CARRYING)
    with pytest.raises(ValueError, match="not allowed"):
        Decoder(context).push(TOKENS["decide"])
    chance, terms = random.Random(0), set()
    # Not every proposition is decidable, which is no matter of sorts.
    avoided = {TOKENS["if"], TOKENS["decide"]}
    while len(terms) < 30:
        decoder = Decoder(context)
        for _ in range(25):
            if decoder.allowed:
                decoder.push(chance.choice(sorted(decoder.allowed - avoided)))
        terms |= {decoder.term} if decoder.term and any(type(each) is tuple for each in decoder.term) else set()
    for term in terms:
        texts = [*vocabulary.statements(Claim((), plain.live(term, {})), ["chain"])]
        assert texts and not solver.document.backend.run(state, f"have : {texts[-1]} := ?_", 10).error, (term, texts)
