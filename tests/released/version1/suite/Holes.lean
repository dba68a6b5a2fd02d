theorem easy (a b : Nat) (h : a < b) : a ≤ b := by sorry
theorem untrue (a : Nat) : a < 1 := by sorry
