import Mathlib.Algebra.BigOperators.Intervals
import Mathlib.Data.Real.Archimedean
import Mathlib.Data.Nat.Prime.Basic
import Mathlib.Tactic.FieldSimp
import Mathlib.Tactic.IntervalCases
import Mathlib.Tactic.Linarith
import Mathlib.Tactic.Positivity

theorem cauchy (a b x y : ℝ) : (a * x + b * y) ^ 2 ≤ (a ^ 2 + b ^ 2) * (x ^ 2 + y ^ 2) := by sorry
theorem means (a b c : ℝ) (ha : 0 < a) (hb : 0 < b) (hc : 0 < c) : 8 * a * b * c ≤ (a + b) * (b + c) * (c + a) := by sorry
theorem inverses (x y : ℝ) (hx : 0 < x) (hy : 0 < y) : 4 / (x + y) ≤ 1 / x + 1 / y := by sorry
theorem three_inverses (x y z : ℝ) (hx : 0 < x) (hy : 0 < y) (hz : 0 < z) (h : x + y + z = 1) : 9 ≤ 1 / x + 1 / y + 1 / z := by sorry
theorem on_a_circle (x y : ℝ) (h : x ^ 2 + y ^ 2 = 25) : 3 * x + 4 * y ≤ 25 := by sorry
theorem quartic (x : ℝ) : 0 < x ^ 4 - 3 * x ^ 2 + x + 4 := by sorry
theorem fourth (a b c : ℝ) : a * b * c * (a + b + c) ≤ a ^ 4 + b ^ 4 + c ^ 4 := by sorry
theorem triangle (a b c : ℝ) (h : c < a + b) (k : a < b + c) (l : b < c + a) : (a + b - c) * (b + c - a) * (c + a - b) ≤ a * b * c := by sorry
theorem vanishing (x y : ℝ) (h : x ^ 2 + y ^ 2 + 5 = 2 * x + 4 * y) : x + y = 3 := by sorry
theorem positive_root (x : ℝ) (h : 0 < x) (k : x ^ 2 = x + 6) : ⌊x / 2⌋ = 1 := by sorry
theorem absolute (x : ℝ) (h : |x - 1| < 1) : |x ^ 2 - 1| < 3 := by sorry
theorem floors (x : ℝ) (h : ⌊x⌋ = 3) : x ^ 2 < 16 := by sorry
theorem rounded (n : ℕ) (h : (7 : ℝ) / 2 < n) (k : (n : ℝ) < 9 / 2) : n = 4 := by sorry
theorem equation (f : ℝ → ℝ) (h : ∀ x, f x + 2 * f (1 - x) = 3 * x) : f 5 = -13 := by sorry
theorem bernoulli (x : ℝ) (n : ℕ) (h : 0 ≤ x) : 1 + n * x + n * (n - 1) / 2 * x ^ 2 ≤ (1 + x) ^ n := by sorry
theorem squares (n : ℕ) : 6 * ∑ i ∈ Finset.Icc 1 n, i ^ 2 = n * (n + 1) * (2 * n + 1) := by sorry
theorem product (n : ℕ) : ∏ i ∈ Finset.range n, ((i + 1 : ℚ) / (i + 2)) = 1 / (n + 1) := by sorry
theorem factorial (n : ℕ) (h : 7 ≤ n) : 3 ^ n < n.factorial := by sorry
theorem members (s : Finset ℕ) (h : ∀ n, n ∈ s ↔ n ^ 2 < 50 ∧ n.Prime) : s.card = 4 := by sorry
theorem least : IsLeast {n : ℕ | 0 < n ∧ n * n % 24 = 12} 6 := by sorry
theorem onto (c : ℝ) (h : c ≠ 0) : Function.Surjective fun x => c * x + 1 := by sorry
def Above (f : ℝ → ℝ) : Prop := ∃ a, ∀ x, f x ≤ a
theorem above (f g : ℝ → ℝ) (h : Above f) (k : Above g) : Above fun x => f x + g x := by sorry
def Tends (s : ℕ → ℝ) (a : ℝ) : Prop := ∀ ε > 0, ∃ N, ∀ n ≥ N, |s n - a| < ε
theorem tends (s t : ℕ → ℝ) (a b : ℝ) (h : Tends s a) (k : Tends t b) : Tends (fun n => s n - t n) (a - b) := by sorry
theorem continuous (ε : ℝ) (h : 0 < ε) : ∃ δ > 0, ∀ x : ℝ, |x - 1| < δ → |2 * x - 2| < ε := by sorry
theorem two_roots (a b k : ℝ) (ha : a ^ 2 - 9 * a + k = 0) (hb : b ^ 2 - 9 * b + k = 0) (h : a ≠ b) : a + b = 9 := by sorry
theorem solutions (S : Finset ℝ) (h : ∀ x, x ∈ S ↔ 2 * x ^ 2 - 7 * x + 3 = 0) : ∑ x ∈ S, x ^ 2 = 37 / 4 := by sorry
theorem stairs (n : ℕ) (h : (n : ℝ) * (n + 1) / 2 = 91) : n % 5 = 3 := by sorry
theorem exponents (x y : ℕ) (h : 2 ^ x * 5 ^ y = 4000) : x = y + 2 := by sorry
theorem twins (p : ℕ) (h : p.Prime) (h₂ : (p + 2).Prime) (low : 150 < p) (high : p < 185) : p = 179 := by sorry
