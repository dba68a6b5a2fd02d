def double (n : Nat) : Nat := n + n

theorem double_eq_two_mul (n : Nat) : double n = 2 * n := by
  unfold double; omega

theorem renamed (a b : Nat) : double a + b = b + 2 * a := by
  -- the order of the sum does not matter
  rw [double_eq_twice_mul]
  exact Nat.add_comm _ _

theorem renamed_term (xs ys : List Nat) : (xs ++ ys).length = xs.length + ys.length :=
  List.length_of_append

theorem now_implicit (xs ys : List Nat) : (xs ++ ys).length = xs.length + ys.length :=
  List.length_append xs ys

theorem swapped (a b c : Nat) (h : a ≤ b) (g : b ≤ c) : a ≤ c := Nat.le_trans g h

theorem already_closed (n : Nat) : n + 0 = n := by
  simp -- this does it all now
  rfl

theorem no_progress (p q : Prop) (hp : p) (hq : q) : p ∧ q := by
  dsimp only
  exact ⟨hp, hq⟩

theorem does_less (a b : Nat) (h : a < b) : double a < 2 * b := by
  simp only [double]

theorem renamed_case (xs : List Nat) : xs ++ [] = xs := by
  induction xs with
  | empty => rfl
  | cons x xs ih => rw [List.cons_append, ih]

theorem several (a b : Nat) : a + b = b + a ∧ a * b = b * a ∧ double a = 2 * a := by
  refine ⟨?_, ?_, ?_⟩
  · exact Nat.add_commute a b
  · -- and so for products
    exact Nat.mul_commute a b
  · have h : double a = 2 * a := by
      rw [double_eq_twice_mul]
    exact h

theorem renamed_and_turned (a b c : Nat) (h : a ≤ b) (g : b < c) : a < c := Nat.lt_of_le_and_lt g h

theorem chained (a b : Nat) (h : a < b) : double a < 2 * b :=
  calc double a = 2 * a := double_eq_two_mul a
    _ < 2 * b := gone h

theorem some_cases (b : Bool) (n : Nat) (h : 0 < n) : (if b then 1 else double n) ≠ 0 := by
  cases b <;> exact Nat.one_ne_zero

theorem recursive : ∀ n : Nat, 0 + n = n
  | 0 => rfl
  | n + 1 => by
    rw [Nat.add_successor, recursive n]

theorem unparsed (a b : Nat) : a + b = b + a := by
  rw [Nat.add_comm a b
  done

structure Even where
  value : Nat
  even : value % 2 = 0

def two (n : Nat) : Even := ⟨2 * n, Nat.mul_mod_rightt 2 n⟩

instance : Inhabited Even where
  default := { value := 4, even := by exact Nat.no_such_fact }

def halve (n : Nat) : Nat := if h : n = 0 then 0 else halve (n / 2) + 1
termination_by n
decreasing_by exact Nat.div_lt_selff (Nat.pos_of_ne_zero h) (by decide)

theorem halve_zero : halve 0 = 0 := by
  rw [halve]; rfl

theorem became_false (n : Nat) : double n = n := by
  simp [double]

theorem misstated (xs : List Nat) : List.reverse_list xs = xs.reverse := by
  rfl

def misdefined (n : Nat) : Nat := Nat.successor n
