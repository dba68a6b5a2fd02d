/-! Wherever a proof can stand, a `sorry` is found and filled. Each comment ends with the statuses of its line. -/

def apology := "sorry, admit it" /- sorry -/

theorem by_tactic (x y : Nat) : max x y = max y x := by sorry -- ⇒ proved
theorem by_term (s : List Bool) : [] ++ s = s := sorry -- ⇒ proved
theorem by_admit (a b : Prop) (h : a) : b ∨ a := by admit -- ⇒ proved
theorem pair (k : Nat) : 0 ≤ k ∧ k < k + 2 := ⟨sorry, by sorry⟩ -- ⇒ proved proved
theorem as_argument (k : Nat) : k ≤ k + 4 := Nat.le_of_lt sorry -- ⇒ proved
theorem astral (𝕜 : Nat) (𝓱 : 3 ≤ 𝕜) : 𝕜 ≠ 0 := by sorry -- ⇒ proved

theorem stepwise (i j : Nat) (h : i + 2 = j) : i < j ∧ 1 < j := by
  have less : i < j := by
    sorry -- ⇒ proved
  exact ⟨less, sorry⟩ -- ⇒ proved

theorem chain (i j : Nat) : i + j + 0 = j + i :=
  calc i + j + 0 = i + j := sorry -- ⇒ proved
    _ = j + i := by sorry -- ⇒ proved

theorem focused (a b : Prop) : a ∨ b ↔ b ∨ a := by
  constructor
  · intro either
    sorry -- ⇒ proved
  · sorry -- ⇒ proved

theorem shared_span (k : Nat) : 0 * k = 0 ∧ k / 1 = k := by
  constructor <;> sorry -- ⇒ proved

theorem first_of_two (k : Nat) : k = k ∧ k ≤ k := by
  constructor
  sorry -- ⇒ proved
  exact Nat.le_refl k

def digit : Fin 10 := { val := 7, isLt := sorry } -- ⇒ proved

def thirds (k : Nat) : Nat := if _big : 0 < k then thirds (k / 3) + 1 else 0
decreasing_by sorry -- ⇒ proved

namespace Rope

inductive Rope where
  | strand
  | twist (inner outer : Rope)

def Rope.flip : Rope → Rope
  | .strand => .strand
  | .twist a b => .twist b.flip a.flip

def Rope.strands : Rope → Nat
  | .strand => 1
  | .twist a b => a.strands + b.strands

theorem in_alternatives (r : Rope) : r.flip = .strand → r = .strand := by
  cases r with
  | strand => sorry -- ⇒ proved
  | twist a b => sorry -- ⇒ proved

theorem by_induction (r : Rope) : r.flip.strands = r.strands := by sorry -- ⇒ proved

opaque strength : Rope → Nat

class Even : Prop where
  same : ∀ r : Rope, strength r.flip = strength r

private theorem strength_flip [Even] (r : Rope) : strength r.flip = strength r := Even.same r

theorem by_a_private_lemma [Even] (r : Rope) : strength r ≤ strength r.flip.flip := by
  sorry -- ⇒ proved

end Rope

example (x y : Nat) (h : x ≤ y) : ∃ gap, y = x + gap := by sorry -- ⇒ proved
