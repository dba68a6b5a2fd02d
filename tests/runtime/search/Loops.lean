namespace ForFind
def f (a : Array Nat) (k : Nat) : Option Nat := Id.run do
  for i in [0:a.size] do
    if a[i]! = k then return some i
  return none
theorem correct (a : Array Nat) (k : Nat) : match f a k with
  | some i => i < a.size ∧ a[i]! = k ∧ ∀ j, j < i → a[j]! ≠ k
  | none => ∀ j, j < a.size → a[j]! ≠ k := by
  sorry
end ForFind

namespace ForTwo
def f (xs : List Nat) : Nat × Nat := Id.run do
  let mut e := 0
  let mut o := 0
  for x in xs do
    if x % 2 = 0 then e := e + 1 else o := o + 1
  return (e, o)
theorem correct (xs : List Nat) : (f xs).1 + (f xs).2 = xs.length := by
  sorry
end ForTwo

namespace ForFib
def fib : Nat → Nat
  | 0 => 0
  | 1 => 1
  | n + 2 => fib n + fib (n + 1)
def f (n : Nat) : Nat := Id.run do
  let mut a := 0
  let mut b := 1
  for _ in [0:n] do
    let c := a + b
    a := b
    b := c
  return a
theorem correct (n : Nat) : f n = fib n := by
  sorry
end ForFib

namespace ForNested
def f (n m : Nat) : Nat := Id.run do
  let mut c := 0
  for _ in [0:n] do
    for _ in [0:m] do c := c + 1
  return c
theorem correct (n m : Nat) : f n m = n * m := by
  sorry
end ForNested

namespace ForNew
def f (n : Nat) : Nat := Id.run do
  let mut p := 1
  for _ in 0...n do p := p * 2
  return p
theorem correct (n : Nat) : f n = 2 ^ n := by
  sorry
end ForNew

namespace WhileDiv
def f (a b : Nat) : Nat × Nat := Id.run do
  let mut q := 0
  let mut r := a
  while r ≥ b do
    r := r - b
    q := q + 1
  return (q, r)
theorem correct (a b : Nat) (h : 0 < b) : (f a b).1 * b + (f a b).2 = a ∧ (f a b).2 < b := by
  sorry
end WhileDiv

namespace FoldDedup
def f (xs : List Nat) : List Nat := xs.foldl (fun acc x => if x ∈ acc then acc else x :: acc) []
theorem correct (xs : List Nat) : (f xs).Nodup ∧ ∀ x, x ∈ f xs ↔ x ∈ xs := by
  sorry
end FoldDedup

namespace RecArgmax
def go (a : Array Nat) (i best : Nat) : Nat := if i < a.size then go a (i + 1) (if a[i]! > a[best]! then i else best) else best
theorem correct (a : Array Nat) (h : 0 < a.size) : go a 1 0 < a.size ∧ ∀ j, j < a.size → a[j]! ≤ a[go a 1 0]! := by
  sorry
end RecArgmax

namespace RecFact
def fact : Nat → Nat
  | 0 => 1
  | n + 1 => (n + 1) * fact n
def f (n : Nat) : Nat := go 1 1 where
  go (i acc : Nat) : Nat := if i ≤ n then go (i + 1) (acc * i) else acc
  termination_by n + 1 - i
theorem correct (n : Nat) : f n = fact n := by
  sorry
end RecFact

namespace StepRel
inductive Step : Nat × Nat → Nat × Nat → Prop
  | give (a b) : Step (a + 1, b) (a, b + 1)
  | take (a b) : Step (a, b + 2) (a + 2, b)
inductive Reach : Nat × Nat → Nat × Nat → Prop
  | refl (s) : Reach s s
  | step {s t u} : Reach s t → Step t u → Reach s u
theorem correct (a b : Nat) (h : Reach (5, 0) (a, b)) : a ≤ 5 := by
  sorry
end StepRel

namespace BstMem
inductive T | leaf | node (l : T) (v : Nat) (r : T)
def T.ins (x : Nat) : T → T
  | leaf => node leaf x leaf
  | node l v r => if x < v then node (l.ins x) v r else if v < x then node l v (r.ins x) else node l v r
def T.toList : T → List Nat
  | leaf => []
  | node l v r => l.toList ++ v :: r.toList
def build (xs : List Nat) : T := xs.foldl (fun t x => t.ins x) .leaf
theorem correct (xs : List Nat) (x : Nat) : x ∈ (build xs).toList ↔ x ∈ xs := by
  sorry
end BstMem

namespace Part
def go (p : Nat) : List Nat → List Nat → List Nat → List Nat × List Nat
  | [], a, b => (a.reverse, b.reverse)
  | x :: xs, a, b => if x < p then go p xs (x :: a) b else go p xs a (x :: b)
theorem correct (p : Nat) (xs : List Nat) : go p xs [] [] = (xs.filter (· < p), xs.filter (p ≤ ·)) := by
  sorry
end Part

namespace Lastidx
def go (a : Array Nat) (k : Nat) : Nat → Option Nat
  | 0 => none
  | i + 1 => if a[i]! = k then some i else go a k i
theorem correct (a : Array Nat) (k i : Nat) (h : go a k a.size = some i) : a[i]! = k ∧ ∀ j, i < j → j < a.size → a[j]! ≠ k := by
  sorry
end Lastidx

namespace Sumto
def sumFrom (a : Array Nat) (i : Nat) : Nat := if h : i < a.size then a[i] + sumFrom a (i + 1) else 0
theorem correct (a : Array Nat) : sumFrom a 0 = a.toList.sum := by
  sorry
end Sumto

namespace Replace
def f (s : String) (a b : Char) : String := String.ofList (s.toList.map fun c => if c = a then b else c)
theorem correct (s : String) (a b : Char) : (f s a b).length = s.length ∧ ∀ i, i < s.length → (f s a b).toList[i]! = if s.toList[i]! = a then b else s.toList[i]! := by
  sorry
end Replace
