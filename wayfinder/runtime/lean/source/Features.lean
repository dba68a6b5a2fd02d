import Compat

/-!
The anchors of a statement, for the index and for goals alike. Nothing here infers a type or
unfolds a definition, which is what lets the index read thousands of theorems a second.
-/

open Lean

namespace Wayfinder.Features

/-! Where a symbol stands, as bits. `proofnet/anchors.py` has the same numbers. -/
def left := 1 -- the left of an equation, or anywhere in another conclusion
def right := 2
def hypothesis := 4
def typing := 8 -- the type of a variable, an instance binder or an implicit argument
def leftHead := 16
def rightHead := 32
def relation := 64

structure Anchors where
  constants : Std.HashMap Name Nat := {}
  /-- A function, the number of its explicit argument (0 for its first implicit one), and that argument's head. -/
  pairs : Std.HashMap (Name × Nat × Name) Nat := {}
  seen : Std.HashSet (Expr × Nat) := {}
  hypotheses : Nat := 0
  equation : Bool := false

abbrev Collect := ReaderT Environment (StateM Anchors)

/-- Whether `e` is a proposition, given the types of its loose variables, innermost first. -/
partial def isProposition (env : Environment) (binders : List Expr) (e : Expr) : Bool :=
  match e with
  | .forallE _ type body _ | .letE _ type _ body _ => isProposition env (type :: binders) body
  | .mdata _ inner => isProposition env binders inner
  | _ => match e.getAppFn with
    | .const name _ => (env.findConstVal? name).any (endsInProp ·.type)
    | .bvar index => binders[index]?.any endsInProp
    | .lam _ type body _ => isProposition env (type :: binders) body
    | _ => false
where endsInProp (type : Expr) := type.getForallBody.cleanupAnnotations.isProp

/-- The symbol at the head of a term. Numerals above 2 are one symbol. -/
def headOf (e : Expr) : Option Name :=
  let e := e.consumeMData
  match e.nat? <|> e.rawNatLit? with
  | some n => some (.mkSimple (if n ≤ 2 then toString n else "numeral"))
  | none => e.getAppFn.constName?

def note (name : Name) (place : Nat) : Collect Unit :=
  modify fun s => { s with constants := s.constants.alter name (some <| ·.getD 0 ||| place) }

def notePair (parent : Name) (index : Nat) (argument : Expr) (place : Nat) : Collect Unit := do
  if let some child := headOf argument then
    modify fun s => { s with pairs := s.pairs.alter (parent, index, child) (some <| ·.getD 0 ||| place) }

partial def visit (e : Expr) (place : Nat) : Collect Unit := do
  if e.isBVar || (← get).seen.size > 4000 || (← get).seen.contains (e, place) then return
  modify fun s => { s with seen := s.seen.insert (e, place) }
  match e with
  | .forallE _ type body _ => visit type place; visit body place
  | .lam _ type body _ => visit type typing; visit body place
  | .letE _ _ value body _ => visit value place; visit body place
  | .mdata _ inner | .proj _ _ inner => visit inner place
  | _ =>
    let some head := headOf e | do
      if e.isApp then (#[e.getAppFn] ++ e.getAppArgs).forM (visit · place)
    let some declared := (← read).findConstVal? head | note head place
    if isProposition (← read) [] declared.type then return
    unless head.isInternalDetail && !isPrivateName head do note head place
    let mut signature := declared.type
    let mut explicit := 0
    let mut first := true
    for argument in e.getAppArgs do
      let binder := if signature.isForall then signature.bindingInfo! else .default
      if signature.isForall then signature := signature.bindingBody!
      if binder.isExplicit then
        explicit := explicit + 1
        unless place == typing do notePair head explicit argument place
        visit argument place
      else if first && !binder.isInstImplicit then
        -- It tells `+` on `Nat` from `+` on `Int`.
        unless place == typing do notePair head 0 argument place
        visit argument typing
      first := false

def side (e : Expr) (place head : Nat) : Collect Unit := do
  visit e place
  if let some name := headOf e then note name head

partial def statement (binders : List Expr) (e : Expr) : Collect Unit := do
  match e.cleanupAnnotations with
  | .forallE _ type body binder =>
    if !binder.isInstImplicit && isProposition (← read) binders type then
      modify fun s => { s with hypotheses := s.hypotheses + 1 }
      visit type.cleanupAnnotations hypothesis
    else
      visit type.cleanupAnnotations typing
    statement (type :: binders) body
  | .letE _ type value body _ =>
    visit value hypothesis
    statement (type :: binders) body
  | e =>
    if let some name := headOf e then note name relation
    if let some (lhs, rhs) := e.iff? <|> e.eq?.map (·.2) then
      modify ({ · with equation := true })
      if let some (type, _) := e.eq? then visit type typing
      side lhs left leftHead
      side rhs right rightHead
    else
      side (e.not?.getD e) left leftHead

def spelled (name : Name) : String := (userName name).toString

def Anchors.fields (found : Anchors) : List (String × Json) :=
  let constants := found.constants.toList.map fun (name, place) => (spelled name, toJson place)
  let pairs := found.pairs.toList.map fun ((parent, index, child), place) =>
    (s!"{spelled parent} {index} {spelled child}", toJson place)
  [("constants", .mkObj constants), ("pairs", .mkObj pairs),
   ("hypotheses", toJson found.hypotheses), ("equation", toJson found.equation)]

/-- The fields that describe a statement with no free variables. -/
def fields (env : Environment) (type : Expr) : List (String × Json) :=
  (statement [] type |>.run env |>.run {}).2.fields

/-- A definition reads as an equation with its body on the right. A long body is a program, and is left out. -/
def definitionFields (env : Environment) (info : ConstantInfo) : List (String × Json) :=
  let itself := note info.name (left ||| leftHead)
  let bodies := [some info, env.find? (info.name ++ `_f)].filterMap (· >>= (·.value?))
  let (_, whole) := (do itself; bodies.forM (visit · right)).run env |>.run {}
  if whole.constants.size ≤ 16 then whole.fields else (itself.run env |>.run {}).2.fields

end Wayfinder.Features
