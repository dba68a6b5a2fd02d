theorem squares (a b : Int) : 6 * a * b ≤ a * a + 9 * b * b := by sorry
theorem three_squares (a b c : Int) : a * b + b * c + c * a ≤ a ^ 2 + b ^ 2 + c ^ 2 := by sorry
theorem rearranged (a b c d : Nat) (h : a ≤ b) (k : c ≤ d) : a * d + b * c ≤ a * c + b * d := by sorry
theorem row_major (i j rows width : Nat) (hi : i < rows) (hj : j < width) : i * width + j < rows * width := by sorry
theorem cubes (a b : Nat) (h : a < b) : a ^ 3 + 1 ≤ b ^ 3 := by sorry
theorem scaled_power (a m n : Nat) (h : m ≤ n) : a * 3 ^ m ≤ (a + 1) * 3 ^ n := by sorry
theorem root (n : Nat) (h : n * n + 3 * n = 208) : n = 13 := by sorry
theorem factors (x y : Nat) (h : x * y = 91) (k : 1 < x) (l : x < y) : x + y = 20 := by sorry
theorem common (n : Nat) (h : n ∣ 84) (k : Nat.gcd n 6 = 1) (l : 1 < n) : n = 7 := by sorry
theorem coprime (n : Nat) : Nat.gcd (3 * n + 2) (5 * n + 3) = 1 := by sorry
theorem no_square (x y : Int) : x ^ 2 ≠ 5 * y + 2 := by sorry
theorem fifth (n : Nat) : n ^ 5 % 5 = n % 5 := by sorry
theorem period (n : Nat) : (3 ^ n + 2) % 8 ≠ 0 := by sorry
theorem functional (f : Int → Int) (h : ∀ x y, f (x + y) = f x + f y + x * y) (k : f 1 = 2) : f 4 = 14 := by sorry
theorem far (a : Nat → Int) (h : a 0 = 3) (k : ∀ n, a (n + 1) = 7 - a n) : a 1001 = 4 := by sorry
theorem witness : ∃ a b : Nat, a * a + b * b = 221 ∧ a < b ∧ 5 < a := by sorry
theorem quotient (a b : Int) : a - b ∣ a ^ 3 - b ^ 3 := by sorry
def Bounded (f : Nat → Int) : Prop := ∃ b, ∀ n, f n ≤ b
theorem scaled (f : Nat → Int) (c : Int) (h : Bounded f) (k : 0 ≤ c) : Bounded fun n => c * f n := by sorry
theorem from_five (n : Nat) (h : 5 ≤ n) : n * n < 2 ^ n := by sorry
