/-! Holes for a first run: `wayfinder prove examples/Basics.lean`. -/

theorem average_le (a b : Nat) (h : a ≤ b) : (a + b) / 2 ≤ b := by
  sorry

theorem length_reverse_append (xs ys : List α) : (xs ++ ys).reverse.length = ys.length + xs.length := sorry

/-- Each element twice. -/
def stutter : List α → List α
  | [] => []
  | x :: xs => x :: x :: stutter xs

theorem length_stutter (xs : List α) : (stutter xs).length = 2 * xs.length := by
  sorry

/-- A proof inside a definition is filled too. -/
def middle (xs : Array α) (h : 0 < xs.size) : α := xs[xs.size / 2]'(by sorry)
