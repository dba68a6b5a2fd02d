/-! Goals that end Lean or never end, between holes that must be proved all the same. -/

theorem above (x y : Nat) : x + y - y = x := by sorry -- ⇒ proved

theorem too_large_to_compute : (1 <<< 30000000000) % 5 = 1 := by sorry -- ⇒ open|proved

def forks : Nat → Nat
  | 0 | 1 => 2
  | k + 2 => forks k + forks (k + 1) * forks k % 13

theorem too_long_to_compute : forks 800 % 5 = forks 801 + 5 := by sorry -- ⇒ open

theorem already_wrong : 3 = 4 := by exact not_defined

theorem below (s : List Nat) : (s ++ s).length = s.length + s.length := by sorry -- ⇒ proved
