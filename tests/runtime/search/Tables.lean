import Std.Data.HashSet

namespace Repeats
def f (l : List Int) : Bool := Id.run do
  let mut s : Std.HashSet Int := {}
  for x in l do
    if s.contains x then return true
    s := s.insert x
  return false
def Spec (l : List Int) (result : Bool) : Prop :=
  result ↔ ¬ l.Nodup
theorem correct (l : List Int) : Spec l (f l) := by sorry
end Repeats

namespace Tally
def f (l : List Nat) (k : Nat) : Nat := (l.foldl (fun (m : Std.HashMap Nat Nat) x => m.insert x (m.getD x 0 + 1)) {}).getD k 0
def Spec (l : List Nat) (k : Nat) (result : Nat) : Prop :=
  result = l.count k
theorem correct (l : List Nat) (k : Nat) : Spec l k (f l k) := by sorry
end Tally

namespace Nested
def f (a : Array Int) : Bool :=
  let rec inner (i j : Nat) : Bool :=
    if j < a.size then (if a[i]! = a[j]! then true else inner i (j+1)) else false
  let rec outer (i : Nat) : Bool :=
    if i < a.size then (if inner i (i+1) then true else outer (i+1)) else false
  outer 0
def Spec (a : Array Int) (result : Bool) : Prop :=
  result ↔ ∃ i j, i < j ∧ j < a.size ∧ a[i]! = a[j]!
theorem correct (a : Array Int) : Spec a (f a) := by sorry
end Nested

namespace LargestDrop
def f (l : List Nat) : Nat :=
  let rec go (xs : List Nat) (hi best : Nat) : Nat :=
    match xs with
    | [] => best
    | x :: r => go r (max hi x) (max best (hi - x))
  go l 0 0
def Spec (l : List Nat) (result : Nat) : Prop :=
  List.Pairwise (fun x y => x - y ≤ result) l
theorem correct (l : List Nat) : Spec l (f l) := by sorry
end LargestDrop

namespace Mirrored
def opposite (a : Array Int) (i j : Nat) : Bool :=
  if i < j then a[i]! + a[j]! = 0 && opposite a (i + 1) (j - 1) else true
theorem correct (a : Array Int) (h : opposite a 0 (a.size - 1)) (k : Nat) (hk : 2 * k + 1 < a.size) :
    a[k]! + a[a.size - 1 - k]! = 0 := by sorry
end Mirrored
