/-! Holes for a first run: `wayfinder prove examples/Basics.lean`. -/

theorem average_le (a b : Nat) (h : a ≤ b) : (a + b) / 2 ≤ b := by
  sorry

theorem length_reverse_append (xs ys : List α) : (xs ++ ys).reverse.length = ys.length + xs.length := sorry

/-- The sum of the first `n` odd numbers. -/
def odds : Nat → Nat
  | 0 => 0
  | n + 1 => odds n + (2 * n + 1)

theorem odds_eq_square (n : Nat) : odds n = n * n := by
  sorry

/-- A proof inside a definition is filled too. -/
def middle (xs : Array α) (h : 0 < xs.size) : α := xs[xs.size / 2]'(by sorry)
