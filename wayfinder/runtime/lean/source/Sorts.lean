import Compat
/-! Describes the types whose values the tests draw, and builds a drawn value as a term. -/
open Lean Meta

namespace Wayfinder

/-- The sorts and symbols that Python has been told of at this hole, by their keys. -/
structure Table where
  entries : Std.HashMap String Expr := {}
  /-- Descriptions that the next reply takes along. -/
  news : Array Json := #[]

abbrev TableM := ReaderT (IO.Ref Table) MetaM

/-- The same for equal terms at any hole of a file, since a local counts by its name. -/
def keyOf (prefix' : String) (e : Expr) : MetaM String := do
  if e.isProp then return "Prop"
  if e.isConstOf ``Bool then return "Bool"
  let lctx ← getLCtx
  let named := e.replace fun | .fvar id => (lctx.find? id).map (mkConst ·.userName.eraseMacroScopes) | _ => none
  return s!"{prefix'}#{named.hash}"

/-- Gives `e` its key. The first time, it is also described. -/
def register (prefix' : String) (e : Expr) (describe : TableM Json) : TableM String := do
  let (table, key) := (← read, ← keyOf prefix' e)
  unless (← table.get).entries.contains key do
    table.modify fun t => { t with entries := t.entries.insert key e }
    -- `catch` would miss a timeout, and too deep a recursion.
    let (json, _) ← tryFinally' describe fun result =>
      table.modify fun t => if result.isSome then t else { t with entries := t.entries.erase key }
    table.modify fun t => { t with news := t.news.push (json.setObjVal! "key" key) }
  return key

/-- Proofs and types have no value at run time. -/
def isErased (e : Expr) : MetaM Bool := isProof e <||> isTypeFormer e

/-- Whether a field or a parameter of this type is erased. A predicate is not: it is tested as a function to `Bool`. -/
def isErasedType (type : Expr) : MetaM Bool := isProp type <||> (isTypeFormerType type <&&> not <$> isPropFormerType type)

/-- For a type with one constructor and one field that is not erased: that field, whose value stands for the whole. -/
def onlyField? (info : InductiveVal) : MetaM (Option Nat) := do
  let [constructor] := info.ctors | return none
  if info.isRec then return none
  forallTelescope (← getConstInfo constructor).type fun all _ => do
    let fields := all.extract info.numParams
    let kept ← (List.range fields.size).filterM fun index => do not <$> isErasedType (← inferType fields[index]!)
    return if let [index] := kept then some index else none

private def literal? (e : Expr) : MetaM (Option Nat) := do
  if e.hasFVar then return none else return (← withTransparency .all (whnf e)).rawNatLit?

partial def sortOf (type : Expr) : TableM String := do
  let type ← whnfD (← instantiateMVars type)
  let name := type.getAppFn.constName?.getD .anonymous
  register (toString (userName name)) type do
    let kind (kind : String) (parts : Array Expr := #[]) := return json% {sort: $kind, parts: $(← parts.mapM sortOf)}
    let below (bound : Nat) := pure (json% {sort: "below", bound: $bound})
    if type.isProp then return ← kind "prop"
    if type.getAppFn.isFVar then return ← kind "variable"
    if type.isArrow then return ← kind "function" #[type.bindingDomain!, type.bindingBody!]
    if [``Nat, ``Int, ``Bool, ``Char, ``String].contains name then return ← kind name.toString.toLower
    if name == ``List || name == ``Array then return ← kind name.toString.toLower #[type.appArg!]
    if name == ``Fin then return ← (← literal? type.appArg!).elim (kind "nat") below
    if name == ``BitVec then return ← (← literal? type.appArg!).elim (kind "unknown") fun width => below (2 ^ width)
    let some (.inductInfo info) := (← getEnv).find? name | kind "unknown"
    if info.numIndices != 0 || isClass (← getEnv) name then return ← kind "unknown"
    let constructors ← info.ctors.mapM fun constructor => do
      let applied := mkAppN (.const constructor type.getAppFn.constLevels!) type.getAppArgs
      forallTelescope (← inferType applied) fun fields _ => fields.mapM fun field => do
        let type ← inferType field
        if ← isErasedType type then return none else return some (← sortOf type)
    return json% {sort: "inductive", constructors: $constructors, only: $(← onlyField? info)}

/-- What the tests take for a type variable or an instance: `Nat`, and its instances. -/
def standIn? (type : Expr) : MetaM (Option Expr) := do
  if type.isSort && !type.isProp then return mkConst ``Nat
  if ← isProp type then return none
  if (← isClass? type).isNone then return none
  if let some found ← synthInstance? type then return found
  forallTelescopeReducing type fun variables result => do
    unless result.isAppOfArity ``Decidable 1 do throwError "no instance of {type}"
    mkLambdaFVars variables (mkApp (mkConst ``Classical.propDecidable) result.appArg!)

/-- `Nat` has to fit each type variable, whether that is a `Type u` or a `Sort u`. -/
def atLowestLevels (e : Expr) : Expr :=
  let levels := (collectLevelParams {} e).params.toList
  e.instantiateLevelParams levels <| levels.map fun level =>
    if (e.find? (· == .sort (.param level))).isSome then .succ .zero else .zero

/-- The term for a value that `lemmas/values.py` has encoded. `prove` supplies the proofs inside it. -/
partial def valueOf (prove : Expr → MetaM Expr) (type : Expr) (value : Json) : MetaM Expr := do
  if ← isProp type then return ← prove type
  let get (α : Type) [FromJson α] (json := value) : MetaM α := ofExcept (fromJson? json)
  let type ← whnfD type
  let name := type.getAppFn.constName?.getD .anonymous
  if type.isProp then return mkConst (if ← get Bool then ``True else ``False)
  if type.isArrow then
    let (otherwise, entries) ← get (Json × Array (Json × Json))
    return ← withLocalDeclD `x type.bindingDomain! fun x => do
      let result := valueOf prove type.bindingBody!
      mkLambdaFVars #[x] <| ← entries.foldrM (init := ← result otherwise) fun (argument, image) rest => do
        mkAppM ``ite #[← mkEq x (← valueOf prove type.bindingDomain! argument), ← result image, rest]
  match name with
  | ``Nat => return mkNatLit (← get Nat)
  | ``Int => return toExpr (← get Int)
  | ``Bool => return toExpr (← get Bool)
  | ``Char => return toExpr (Char.ofNat (← get Nat))
  | ``String => return toExpr (← get String)
  | ``List => mkListLit type.appArg! (← (← get (List Json)).mapM (valueOf prove type.appArg!))
  | ``Array => mkArrayLit type.appArg! (← (← get (List Json)).mapM (valueOf prove type.appArg!))
  | _ =>
    if let .ok number := value.getNat? then
      if name == ``Fin && (← literal? type.appArg!).isNone then throwError "no bound"
      if name == ``Fin then guard ((← literal? type.appArg!).any (number < ·))
      return ← mkNumeral type number
    let (index, fields) ← get (Nat × Array Json)
    let applied := mkAppN (.const (← getConstInfoInduct name).ctors[index]! type.getAppFn.constLevels!) type.getAppArgs
    fields.foldlM (init := applied) fun applied field => do
      return applied.app (← valueOf prove (← whnfD (← inferType applied)).bindingDomain! field)

end Wayfinder
