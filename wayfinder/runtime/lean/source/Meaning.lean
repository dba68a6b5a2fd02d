import Compat
/-! What an edit must leave as it was: each declaration apart from its proofs, and the syntax around the edit. -/
open Lean Elab Meta

namespace Wayfinder

/-- A definition's value as its author wrote it: recursion is a plain call, whatever Lean compiled it to. -/
def writtenValue? (env : Environment) (name : Name) : Option Expr :=
  (Structural.eqnInfoExt.find? env name).map (·.value) <|> (WF.eqnInfoExt.find? env name).map (·.value)
    <|> (env.find? (name ++ `_unsafe_rec)).bind (·.value?) <|> (env.find? name).bind (·.value? (allowOpaque := true))

private def isAuxiliary (name : Name) : Bool := (userName name).isInternalDetail

/-- Blind to what an edit may move: a `sorry`'s place, and the number of an auxiliary declaration. -/
private def blindHash (e : Expr) : UInt64 :=
  hash <| e.replace fun
    | .const name _ => if isAuxiliary name then some (mkConst ``sorryAx) else none
    | e => if e.isSorry then some (mkConst ``sorryAx) else none

private def withoutProofs (e : Expr) : MetaM Expr :=
  transform e (skipConstInApp := true) (pre := fun e => do
    if e.isSorry || (← isProof e) then return .done (mkConst ``lcProof)
    return if let .mdata _ inner := e then .visit inner else .continue)

private def fingerprint (info : ConstantInfo) : MetaM String := do
  let env ← getEnv
  let type := info.type.replace fun e => if e.getAppFn.constName?.any isAuxiliary then some (mkConst ``sorryAx) else none
  let isData := (info matches .defnInfo _ | .opaqueInfo _) && !isAuxRecursor env info.name && !isNoConfusion env info.name
  let value ← (if isData then writtenValue? env info.name else none).mapM fun value =>
    tryCatch (withoutProofs value) fun _ => pure value
  return s!"{blindHash type} {info.levelParams} {type.getNumHeadForalls} {value.map blindHash}"

/-- Fingerprints by a hash of the whole declaration, since an edit leaves most declarations as they were. -/
abbrev Fingerprints := IO.Ref (Std.HashMap UInt64 Json)

/-- A fingerprint of each declaration of the file that is not an auxiliary one. -/
def fingerprints (known : Fingerprints) (env : Environment) : IO Json := do
  let env := env.setExporting false
  let all : MetaM _ := env.constants.map₂.toList.filterMapM fun (name, info) => do
    if isAuxiliary name || isReservedName env name then return none
    let key := hash (name, info.type, info.levelParams, if info matches .thmInfo _ then none else writtenValue? env name)
    let json ← (← known.get)[key]?.getDM (toJson <$> fingerprint info)
    known.modify (·.insert key json)
    return some ((userName name).toString, json)
  return .mkObj (← all.run'.toIO { fileName := "", fileMap := default, maxHeartbeats := 0 } { env }).1

/--
The public constants that Lean made on demand for another declaration, and that two modules cannot both hold. It
merges the theorems with reserved names, such as `f.eq_1`, but not the definitions and numbered parts below them.
-/
def generated (env : Environment) : Array Name :=
  let rec reserved : Name → Bool
    | name@(.str above _) => isReservedName env name || reserved above
    | _ => false
  env.constants.map₂.foldl (init := #[]) fun found name info =>
    if !isPrivateName name && reserved (if info matches .thmInfo _ then name.getPrefix else name) then found.push name else found

/-- A hash of a syntax tree, without the parts that lie within these spans. -/
partial def shapeAround (spans : Array Range) (stx : Syntax) : Option UInt64 := do
  let range ← stx.getRange?
  guard !(spans.any (·.includes range))
  return match stx with
    | .node _ kind parts => (parts.filterMap (shapeAround spans)).foldl mixHash (hash kind)
    | .atom _ text => hash text
    | _ => hash stx.getId

end Wayfinder
