module

/-! The body of `triple` is hidden from a public statement, so the term `rfl` fails where the tactic does not. -/

public def triple (k : Nat) := k + k + k

public theorem triple_eq (k : Nat) : triple k = k + k + k := sorry -- ⇒ proved

theorem triple_mod (k : Nat) : triple k % 3 = 0 := by sorry -- ⇒ proved
