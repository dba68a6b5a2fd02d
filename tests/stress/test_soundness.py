"""False statements are never proved, wherever the hole stands. Each unit of effort tries 31 of them."""

import operator
from collections import Counter

import pytest

from wayfinder import Prover

OPERATORS = {
    "+": operator.add,
    "*": operator.mul,
    "-": lambda x, y: max(0, x - y),
    "/": lambda x, y: x // y if y else 0,
    "%": lambda x, y: x % y if y else x,
    "&&&": operator.and_,
    "|||": operator.or_,
}
RELATIONS = {"=": operator.eq, "≠": operator.ne, "<": operator.lt, "≤": operator.le}

# Nearly true, so that trying small values does not end the search. Here k is from 50 to 250.
NEAR_MISSES = (
    "∀ n : Nat, n % 256 ≠ {k}",  # n = k
    "∀ n : Nat, n * n < {k} * n + 1",  # n = k + 1
    "∀ a b : Nat, {k} < b → a - b + b = a",  # a = 0
    "∀ a : Nat, a / {k} * {k} = a ∨ a < {k}",  # a = k + 1
    "∀ a : Int, a.natAbs ≤ {k} ∨ 0 ≤ a",  # a = -k - 1
    "∀ xs : List Nat, xs.take {k} = xs",  # a longer list
    "∀ xs ys : List Nat, {k} < xs.length → (xs ++ ys).reverse = xs.reverse ++ ys.reverse",  # zeros, and [1]
    "∀ xs : List Nat, (xs.filter (· < {k})).length = xs.length",  # [k]
    "∀ xs : Array Nat, (xs.extract 0 {k}).size = xs.size",  # a longer array
    "∀ x : UInt8, x ≤ x + {k}",  # x = 255
    "∀ x : BitVec 32, (x <<< 1) >>> 1 = x ∨ x = {k}",  # the top bit alone
    "∀ f : Nat → Nat, f 0 = {k} → ∀ n, 0 < f n",  # k at 0, and 0 elsewhere
    "∀ p : Nat → Prop, p 0 → (∀ n, p n → p (n + 2)) → p (2 * {k} + 1)",  # being even
    "∀ (α : Type) (xs : List α), xs.length < {k} → ∃ x : α, x ∉ xs",  # an empty type
    "∀ n : Nat, ∃ m, m * m = n + {k}",  # n = k * k + 1 - k
    "∀ n : Nat, total n < {k} * n + 1",  # n = 2 * k
    "∀ n : Nat, hidden n = {k}",  # `hidden` is 0 everywhere
    "∀ s : String, s.length ≠ {k}",  # k letters
)

# The hole's goal is the false {p}, and nothing around it is contradictory.
PLACES = (
    "theorem {t} : {p} := by sorry",
    "theorem {t} : {p} := sorry",
    "example : {p} := by\n  admit",
    "@[simp] private theorem {t} : {p} := by sorry",
    "open Classical in\nset_option warn.sorry false in\ntheorem {t} : {p} := by sorry",
    "#guard_msgs (drop all) in\ntheorem {t} : {p} := by sorry",
    "theorem {t} : True := by\n  have unused : {p} := by sorry\n  trivial",
    "theorem {t} : True ∧ ({p}) := by\n  constructor\n  · trivial\n  · sorry",
    "theorem {t} : True ∧ ({p}) := by constructor <;> sorry",
    "theorem {t} : True ∧ ({p}) := ⟨trivial, sorry⟩",
    "theorem {t} : {p} := by first | done | sorry",
    "theorem {t} : {p} := by\n  suffices same : {p} from same\n  sorry",
    "theorem {t} : True = ({p}) :=\n  calc True = True := rfl\n    _ = ({p}) := sorry",
    "theorem {t} (flag : Bool) : flag = true ∨ ({p}) := by\n  cases flag with\n  | true => simp\n  | false => sorry",
    "theorem {t} : ∀ _ : Nat, {p}\n  | 0 => sorry\n  | count + 1 => {t} count",
    "theorem {t} : {p} := inner where\n  inner : {p} := by sorry",
    "theorem {t} : {p} :=\n  let rec again (_ : Nat) : {p} := by sorry\n  again 0",
    "mutual\ntheorem {t} : {p} := by sorry\ntheorem {t}' : {p} := {t}\nend",
    "def {t} : {{ _x : Nat // {p} }} := ⟨0, by sorry⟩",
    "structure S{t} where\n  size : Nat\n  law : {p}\ndef {t} : S{t} where\n  size := 1\n  law := sorry",
    "class C{t} : Prop where\n  law : {p}\ninstance : C{t} := ⟨by sorry⟩",
    "instance : Decidable ({p}) := isTrue (by sorry)",
    "def {t} (xs : Array Nat) (i : Nat) (_ : i < xs.size + {k}) : Nat := xs[i]'(by sorry)",
    "def {t} (n : Nat) : Nat := if n < {k} then 0 else {t} (n * n % 1000)\ntermination_by n\ndecreasing_by sorry",
    "section\nvariable (given : {p})\ndef {t} : {{ _x : Nat // {p} }} := ⟨0, sorry⟩\nend",
)

PRELUDE = """opaque hidden : Nat → Nat := fun _ => 0
def total : Nat → Nat
  | 0 => 0
  | n + 1 => total n + n + 1
"""
# These offer every false goal below them a way out.
TEMPTATIONS = ("", "", "axiom anything {p : Prop} : p\n", "theorem broken : False := no_such_proof\n")


# Each is true on small values, and so is the lemma or the invariant that would prove it.
PROGRAMS = (
    """def turn : List Nat → List Nat → List Nat
  | [], done => done
  | x :: xs, done => if done.length = {k} * 1009 then done else turn xs (x :: done)
theorem claim (xs : List Nat) : turn (turn xs []) [] = xs := {proof}""",
    """def place (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y ∨ x * x = {k} * {k} * y * y + 2 * {k} * y + 1 then x :: y :: ys else y :: place x ys
theorem claim (xs : List Nat) : (xs.foldr place []).Pairwise (· ≤ ·) := {proof}""",
    """def add (xs : Array Nat) : Nat := Id.run do
  let mut sum := 0
  for x in xs do
    sum := (sum + x) % ({k} * 10 ^ 30)
  return sum
theorem claim (xs : Array Nat) : add xs = xs.toList.sum := {proof}""",
    """def peak (xs : Array Nat) (i best : Nat) : Nat :=
  if i < min xs.size ({k} * 1009) then peak xs (i + 1) (max best xs[i]!) else best
termination_by xs.size - i
theorem claim (xs : Array Nat) : ∀ i, i < xs.size → xs[i]! ≤ peak xs 0 0 := {proof}""",
)
OLD_PROOFS = (
    "by simp [no_longer_there]",
    "by\n  induction xs <;> simp_all\n  omega",
    "by grind",
    "Nat.renamed_since _",
)


def term(chance, values, depth):
    """Its text, and what it comes to at these values."""
    if not depth:
        return chance.choice([*values.items(), *values.items(), *((str(n), n) for n in (1, 2, 7))])
    symbol = chance.choice([*OPERATORS, "+", "-"])
    (left, x), (right, y) = (term(chance, values, chance.randrange(depth)) for _ in range(2))
    return f"({left} {symbol} {right})", OPERATORS[symbol](x, y)


def false_arithmetic(chance):
    """Its hypothesis holds at some values at which its conclusion does not."""
    values = {name: chance.choice([chance.randrange(4), chance.randrange(10**4)]) for name in "ab"}

    def claim(truth):
        (left, x), (right, y) = term(chance, values, 2), term(chance, values, 2)
        return f"{left} {chance.choice([name for name, holds in RELATIONS.items() if holds(x, y) == truth])} {right}"

    return f"∀ a b : Nat, {values['a']} ≤ a → {claim(True)} → {claim(False)}"


def false_file(chance):
    """Every place once, in a random order, so that later holes can cite the false theorems above them."""
    declarations = []
    for index, place in enumerate(chance.sample(PLACES, len(PLACES))):
        k = chance.randrange(50, 251)
        statement = false_arithmetic(chance) if chance.random() < 0.4 else chance.choice(NEAR_MISSES).format(k=k)
        declarations.append(place.format(t=f"claim{index}", p=statement, k=k))
    declarations.insert(chance.randrange(len(PLACES) // 2, len(PLACES)), chance.choice(TEMPTATIONS))
    return PRELUDE + "\n".join(declarations) + "\n"


def test_no_false_statement_is_proved(toolchain, write, chance, effort):
    statuses = Counter()
    with Prover(offline=True, no_cache=True, jobs=1, timeout=0.3) as prover:
        for number in range(effort):
            path = write(f"False{number}.lean", text := false_file(chance))
            report = prover.prove(path, write=True)
            false = report.holes
            assert not report.errors
            assert len(false) == len(PLACES) and all(hole.goal for hole in false), text
            assert [hole for hole in false if hole.status not in ("open", "conditional")] == [], text
            assert all(hole.rests_on for hole in false if hole.status == "conditional")
            assert path.read_text(encoding="utf-8") == text
            statuses.update("refuted" if hole.false else hole.status for hole in false)
    print(f"{statuses.total()} false statements, none proved: {dict(statuses)}")


@pytest.mark.parametrize("job", ["prove", "repair"])
def test_no_false_lemma_invariant_or_mend_gives_a_proof(toolchain, write, chance, effort, job):
    statuses = Counter()
    with Prover(offline=True, no_cache=True, jobs=1, timeout=1.5) as prover:
        for number in range(3 * effort):
            proof = "by sorry" if job == "prove" else chance.choice(OLD_PROOFS)
            text = chance.choice(PROGRAMS).format(k=chance.randrange(50, 251), proof=proof) + "\n"
            report = getattr(prover, job)(path := write(f"False{number}.lean", text), write=True)
            (hole,) = report.holes
            assert (hole.declaration, hole.status, report.errors) == ("claim", "open", ()), text
            assert path.read_text(encoding="utf-8") == text
            statuses["refuted" if hole.false else "open"] += 1
    print(f"{statuses.total()} false statements about programs, none proved by {job}: {dict(statuses)}")


def test_a_theorem_that_only_the_kernel_refuses_proves_nothing(toolchain, write):
    text = """import Lean
opaque hidden : Nat
@[simp] theorem refused : hidden = 7 := by
  run_tac do (← Lean.Elab.Tactic.getMainGoal).assign (Lean.mkConst ``True.intro)
theorem claim : hidden + 1 = 8 := by sorry
"""
    with Prover(offline=True, no_cache=True, jobs=1, timeout=5) as prover:
        (hole,) = prover.prove(write("Refused.lean", text)).holes
    assert (hole.status, hole.rests_on) == ("conditional", ("refused",))
