inductive Count | none | more (rest : Count)

def Count.plus : Count → Count → Count
  | none, n => n
  | more m, n => more (plus m n)

instance : Add Count := ⟨Count.plus⟩

def flip' : List α → List α
  | [] => []
  | x :: xs => flip' xs ++ [x]

def put (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y then x :: y :: ys else y :: put x ys

def arrange : List Nat → List Nat
  | [] => []
  | x :: xs => put x (arrange xs)

inductive Stride : Nat → Prop
  | first : Stride 1
  | next {n} : Stride n → Stride (n + 2)

structure Folder where
  size : Nat
  inside : Array Folder

def Folder.total (folder : Folder) : Nat := folder.size + (folder.inside.map total).sum
termination_by folder
decreasing_by sorry

theorem twice_flipped (xs : List α) : flip' (flip' xs) = xs := by sorry

theorem plus_commutes (a b : Count) : a + b = b + a := by sorry

theorem arranged (xs : List Nat) : (arrange xs).Pairwise (· ≤ ·) := by sorry

theorem long_chain : Stride 401 := by sorry

theorem growth (n : Nat) (h : 4 ≤ n) : n * n ≤ 2 ^ n := by sorry

theorem same_class (a k : Nat) : Quot.mk (· % 2 = · % 2) a = Quot.mk _ (a + 2 * k) := by sorry
