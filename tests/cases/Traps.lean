/-! Holes that seem to close, and must be neither called proved nor edited. -/

opaque a : Nat
theorem from_itself : a = 5 := by sorry -- ⇒ open

opaque b : Nat → Bool
@[simp] theorem from_itself_by_simp (k : Nat) : b k = true := by sorry -- ⇒ open
theorem from_an_open_hole : b 9 = true := by sorry -- ⇒ conditional

opaque c : Nat
theorem from_below : c = 2 := by sorry -- ⇒ open
axiom c_eq : c = 2

def value : List Nat := sorry -- ⇒ skipped
def claim : Prop := sorry -- ⇒ skipped

theorem unfinished_statement : 4 = (sorry : Nat) := by -- ⇒ skipped
  sorry -- ⇒ skipped

theorem open_witness : ∃ k : Nat, k ≠ 0 := ⟨sorry, sorry⟩ -- ⇒ skipped skipped

section
variable (size : Nat) (nonempty : size ≠ 0)
def would_gain_an_argument : Fin size := ⟨0, sorry⟩ -- ⇒ open
end

theorem untrue (k : Nat) : k + k = k := by sorry -- ⇒ open

opaque d : Nat
theorem from_an_open_step : 3 < d := by
  have step : 4 < d := sorry -- ⇒ open
  sorry -- ⇒ conditional

-- wayfinder: skip
theorem homework : 1 + 1 = 2 := by sorry -- ⇒ skipped

opaque e : Nat → Nat
axiom trust_me {claim : Prop} : claim
theorem trusting : e 0 = 8 := trust_me
theorem after_trusting : e 1 = 8 := sorry -- ⇒ open|conditional

/-- info: 6 -/
#guard_msgs in
#eval 2 * 3
