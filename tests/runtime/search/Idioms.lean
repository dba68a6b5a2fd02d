def smallest (l : List Int) : Int := (l.mergeSort (· ≤ ·)).headD 0
theorem smallest_le (l : List Int) : ∀ x ∈ l, smallest l ≤ x := by sorry

def thirds (l : List Nat) : List Nat := (l.filter (· % 3 == 0)).eraseDups
theorem thirds_nodup (l : List Nat) : (thirds l).Nodup := by sorry

def rising (a : Array Int) : Bool := (List.range (a.size - 1)).all fun i => a[i]! < a[i + 1]!
theorem lt_of_rising (a : Array Int) (h : rising a) : ∀ i j, i < j → j < a.size → a[i]! < a[j]! := by sorry

def shout (s : String) : List Char := s.toList.map fun c => if c.isLower then Char.ofNat (c.toNat - 32) else c
theorem shout_loud (s : String) : ∀ c ∈ shout s, ¬c.isLower := by sorry

def totals (l : List Int) : List Int := (l.foldl (fun (p : Int × List Int) x => (p.1 + x, p.2 ++ [p.1 + x])) (0, [])).2
theorem totals_at (l : List Int) :
    (totals l).length = l.length ∧ ∀ i, i < l.length → (totals l)[i]! = (l.take (i + 1)).sum := by sorry

def slot (a : Array Nat) (turn : Int) : Option Nat := a[(turn % a.size).toNat]?
theorem slot_isSome (a : Array Nat) (turn : Int) (h : 0 < a.size) : (slot a turn).isSome := by sorry

def votes (a : Array Nat) (x : Nat) : Nat := a.toList.count x
theorem votes_le (a : Array Nat) (x y : Nat) (h : x ≠ y) : votes a x + votes a y ≤ a.size := by sorry

def meets (l : List Nat) (i j : Nat) : Bool := if i < j then l[i]? = l[j]? && meets l (i + 1) (j - 1) else true
def mirrored (l : List Nat) : Bool := meets (l.filter (· ≠ 0)) 0 ((l.filter (· ≠ 0)).length - 1)
theorem mirrored_iff (l : List Nat) : mirrored l ↔ l.filter (· ≠ 0) = (l.filter (· ≠ 0)).reverse := by sorry
