import Axioms
/-! What a proof rests on: open holes, failed declarations and axioms, through the constants and locals that it uses. -/
open Lean Elab Meta

namespace Wayfinder

structure Reliance where
  holes : Array Position := #[]
  names : Array String := #[]
  seen : NameSet := {}
  /-- For `importedAxioms`. -/
  deadline : Option Nat := none

instance : ToJson Reliance where
  toJson r := json% {holes: $(r.holes.map fun p => #[p.line, p.column]), names: $(r.names)}

abbrev RelianceM := StateRefT Reliance MetaM

private def restOn (name : Name) : RelianceM Unit :=
  let label := if name.components.contains `_native || [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler].contains name
    then "native" else (userName name).toString
  modify fun r => { r with names := r.names.push label }

/-- The `sorry`s in a term: the place of each, where it has one. -/
private def sorries (term : Expr) : IO (Array (Option Position)) := do
  let found ← IO.mkRef #[]
  if term.hasSorry then
    term.forEach' fun e => do
      unless e.isSorry do return true
      found.modify (·.push <| (isLabeledSorry? e).bind (·.module?) |>.map (·.range.pos))
      return false
  found.get

/-- Adds what `term`, a part of the declaration `owner`, rests on. `holes` are the file's open holes. -/
partial def addTerm (holes : List Position) (owner : Name) (term : Expr) : RelianceM Unit := do
  for place in ← sorries term do
    match place.filter holes.contains with
    | some hole => modify fun r => { r with holes := r.holes.push hole }
    | none => restOn owner
  let env := (← getEnv).setExporting false
  for name in term.getUsedConstants do
    if name == ``sorryAx || isStandard name || (← get).seen.contains name then continue
    modify fun r => { r with seen := r.seen.insert name }
    if (env.getModuleIdxFor? name).isSome then
      for axiom' in ← importedAxioms name (← get).deadline do restOn (if axiom' == ``sorryAx then name else axiom')
    -- Only the kernel's environment shows that it refused a proof which another thread made.
    else if let some info := env.toKernelEnv.find? name then
      -- An auxiliary proof is part of the declaration that it was taken out of.
      let owner := if (userName name).isInternalDetail then name.getPrefix else name
      if info matches .axiomInfo _ then restOn name
      addTerm holes owner info.type
      (info.value? (allowOpaque := true)).forM (addTerm holes owner)
      if let .inductInfo type := info then type.ctors.forM (addTerm holes owner <| mkConst ·)
    else
      restOn name

/-- What the goals were assigned, with the parts that wait behind delayed assignments. -/
partial def assignedParts (terms : Array Expr) : MetaM (Array Expr) := do
  let terms ← terms.mapM instantiateMVars
  let waiting ← (terms.foldl Expr.collectMVars {}).result.filterMapM fun id =>
    return (← getDelayedMVarAssignment? id).map (.mvar ·.mvarIdPending)
  if waiting.isEmpty then return terms else return terms ++ (← assignedParts waiting)

/-- A node of a command's info tree, as a piece of proof. -/
private structure Piece where
  context : ContextInfo
  range : Range
  isTactic : Bool
  /-- The locals that it starts with, and those of the goals that it leaves. -/
  before : List LocalContext
  after : List LocalContext
  terms : Array Expr

private def pieces (tree : InfoTree) : Array Piece :=
  tree.foldInfo (init := #[]) fun context info found =>
    let locals (mctx : MetavarContext) (goals : List MVarId) := goals.filterMap (mctx.findDecl? · |>.map (·.lctx))
    match info, info.stx.getRange? with
    | .ofTacticInfo i, some range => found.push {
        context := { context with mctx := i.mctxAfter }, range, isTactic := true
        before := locals i.mctxBefore i.goalsBefore, after := locals i.mctxAfter i.goalsAfter
        terms := i.goalsBefore.toArray.map .mvar }
    | .ofTermInfo i, some range => found.push {
        context, range, isTactic := false, before := [i.lctx], after := [], terms := #[i.expr] }
    | _, _ => found

/-- What a `match` or `cases` takes apart. -/
private def majorPremises (term : Expr) : MetaM (Array Expr) := do
  let term := term.consumeMData
  let .const name _ := term.getAppFn | return #[]
  let arguments := term.getAppArgs
  if let some matcher ← getMatcherInfo? name then
    return arguments.extract matcher.getFirstDiscrPos (matcher.getFirstDiscrPos + matcher.numDiscrs)
  if isCasesOnRecursor (← getEnv) name then
    let type ← getConstInfoInduct name.getPrefix
    return arguments[type.numParams + 1 + type.numIndices]?.toArray
  return #[]

/-- The terms that gave a local its being: its value, the tactic that introduced it, or what was taken apart for it. -/
private def origins (all : Array Piece) (fill : Range) (id : FVarId) : IO (Array (Piece × Expr)) := do
  let mut found := #[]
  let around := all.filter (·.range.includes fill)
  for piece in all do
    if piece.before.any (·.contains id) then continue
    let parts := piece.context.runMetaM {} (assignedParts piece.terms)
    if piece.range.includes fill then
      found := found ++ (← piece.context.runMetaM {} ((← parts).flatMapM majorPremises)).map (piece, ·)
    else if piece.after.any (·.contains id) then
      found := found ++ (← parts).map (piece, ·)
  let value := all.findSome? (·.before.findSome? (·.find? id)) |>.bind (·.value? (allowNondep := true))
  if let (some value, some outermost) := (value, around.find? (·.isTactic)) then
    found := found ++ (← outermost.context.runMetaM {} (assignedParts #[value])).map (outermost, ·)
  return found

/--
What the tactics in the span `fill` rest on, or none if they never ran. A span without tactics answers for the
tactic or term around it. A command with errors may never have reached
the kernel, so then `recheck` has the kernel check the terms.

A termination proof is made in an environment that Lean then drops, with the auxiliary theorems in it. So it answers
for its whole declaration, as that stands in the `finished` environment.
-/
def relianceOfEdit (trees : List InfoTree) (fill : Range) (holes : List Position) (recheck : Bool)
    (finished : Option Environment) : IO (Option Reliance) := do
  let all := trees.toArray.flatMap pieces
  let inside := all.filter fun piece => piece.isTactic && fill.includes piece.range
  let around := all.filter (·.range.includes fill)
  let inside := if inside.isEmpty then ((around.findRev? (·.isTactic)).or around[0]?).toArray else inside
  let mut work := #[]
  let mut covering : Option Range := none
  for piece in inside do
    -- Only the outermost tactics count: what they tried inside may have been given up.
    if covering.any fun range => range != piece.range && range.includes piece.range then continue
    covering := some piece.range
    let terms ← piece.context.runMetaM {} (assignedParts piece.terms)
    work := work ++ terms.map (piece, ·)
  if work.isEmpty then return none
  if let (some env, some (piece, _)) := (finished, work[0]?) then
    let owner := piece.context.parentDecl?.getD `example
    return (← { piece.context with env }.runMetaM {} ((addTerm holes owner (mkConst owner)).run {})).2
  if recheck then
    for (piece, term) in work do
      unless term.hasMVar || piece.before.any (Kernel.check piece.context.env · term |>.isOk) do return none
  let mut reliance : Reliance := {}
  let mut followed : FVarIdSet := {}
  while !work.isEmpty do
    let some (piece, term) := work.back? | break
    work := work.pop
    let owner := piece.context.parentDecl?.getD `example
    reliance := (← piece.context.runMetaM {} ((addTerm holes owner term).run reliance)).2
    for id in (collectFVars {} term).fvarIds do
      unless followed.contains id do
        followed := followed.insert id
        work := work ++ (← origins all fill id)
  return some reliance

end Wayfinder
