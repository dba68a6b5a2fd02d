import Std.Tactic.Do
open Std.Do
set_option mvcgen.warning false
def tally (l : List Nat) : Nat × Nat := Id.run do
  let mut total := 0
  let mut count := 0
  for x in l do
    total := total + x
    count := count + 1
  return (total, count)

theorem tally_spec (l : List Nat) : tally l = (l.sum, l.length) := by
  generalize h : tally l = r
  apply Id.of_wp_run_eq h
  mvcgen
  case inv1 => exact ⇓⟨xs, c, t⟩ => ⌜t = xs.prefix.sum ∧ c = xs.prefix.length⌝
  all_goals (simp_all +zetaDelta; try grind)

def hasZero (l : List Nat) : Bool := Id.run do
  for x in l do
    if x = 0 then return true
  return false

theorem hasZero_spec (l : List Nat) : hasZero l = true ↔ 0 ∈ l := by
  generalize h : hasZero l = r
  apply Id.of_wp_run_eq h
  mvcgen
  invariants
  · Invariant.withEarlyReturn
      (onReturn := fun r _ => ⌜r = true ∧ 0 ∈ l⌝)
      (onContinue := fun xs _ => ⌜0 ∉ xs.prefix⌝)
  with grind
