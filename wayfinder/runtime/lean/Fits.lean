import Features

/-! How a lemma unifies with a goal, its subterms and its hypotheses. -/

open Lean Meta

namespace Wayfinder.Fits

inductive Place
  | target
  | hypothesis (name : String)
  /-- Under a binder, where `simp` reaches and `rw` does not. -/
  | bound
  deriving BEq

/-- A goal, arranged so that a pattern meets only terms with its own head. -/
structure Sites where
  target : Expr
  hypotheses : Array (String × Expr)
  subterms : Std.HashMap (Name × Nat) (Array (Expr × Place)) := {}
  count : Nat := 0

def keyOf (e : Expr) : Option (Name × Nat) := e.getAppFn.constName?.map (·, e.getAppNumArgs)

partial def gather (e : Expr) (place : Place) : StateRefT Sites MetaM Unit := do
  if (← get).count > 600 then return
  match e with
  | .mdata _ inner | .proj _ _ inner => gather inner place
  | .letE _ _ value body _ => gather (body.instantiate1 value) place
  | .forallE _ type body _ | .lam _ type body _ =>
    if e.isForall then gather type place
    if body.hasLooseBVars then gather (body.instantiate1 (← mkFreshExprMVar type)) .bound else gather body place
  | _ =>
    modify fun s => { s with count := s.count + 1 }
    if let some key := keyOf e then
      if ((← get).subterms.getD key #[]).contains (e, place) then return
      modify fun s => { s with subterms := s.subterms.alter key fun old => some ((old.getD #[]).push (e, place)) }
    if e.isApp then
      let parameters := (← getFunInfoNArgs e.getAppFn e.getAppNumArgs).paramInfo
      for argument in e.getAppArgs, index in [0:e.getAppNumArgs] do
        if parameters[index]?.all fun p => p.isExplicit && !p.isProp then gather argument place

def sitesOf (target : Expr) : MetaM Sites := do
  let mut hypotheses := #[]
  for entry in ← getLCtx do
    if !entry.isImplementationDetail && !entry.binderInfo.isInstImplicit && (← isProp entry.type) then
      let name := entry.userName.eraseMacroScopes.toString ++ if entry.userName.hasMacroScopes then "✝" else ""
      hypotheses := hypotheses.push (name, (← instantiateMVars entry.type).cleanupAnnotations)
  let all : StateRefT Sites MetaM Unit := do
    gather target .target
    for (name, type) in hypotheses.reverse do gather type (.hypothesis name)
  return (← all.run { target := ← whnfR target, hypotheses }).2

def sameHead (a b : Expr) : Bool := a.getAppFn.isConst && keyOf a == keyOf b

/-- A lemma with a metavariable for each argument. -/
structure Instance where
  classes : Array Expr
  conditions : Array Expr
  conclusion : Expr

def instantiate (name : Name) : MetaM Instance := do
  let (arguments, binders, conclusion) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
  let mut result : Instance := { classes := #[], conditions := #[], conclusion := conclusion.cleanupAnnotations }
  for argument in arguments, binder in binders do
    if binder.isInstImplicit then result := { result with classes := result.classes.push argument }
    else if ← isProof argument then result := { result with conditions := result.conditions.push argument }
  return result

/-- If `pattern` unifies with `term`, how many of the lemma's conditions, and `also`, no hypothesis settles. -/
def unify (sites : Sites) (lemma : Instance) (pattern term : Expr) (also : Option Expr := none) :
    MetaM (Option Nat) := do
  unless sameHead pattern term do return none
  withoutModifyingMCtx do
    unless ← isDefEq pattern term do return none
    for argument in lemma.classes do
      unless ← argument.mvarId!.isAssigned do
        if (← trySynthInstance (← inferType argument)) matches .none then return none
    let wanted ← (← lemma.conditions.filterM (not <$> ·.mvarId!.isAssigned)).mapM inferType
    let unsettled ← (also.toArray ++ wanted).filterM fun type =>
      return !(← sites.hypotheses.anyM fun (_, known) => isDefEq type known)
    return some unsettled.size

structure Fit where
  fits : Array String := #[]
  rewrites : Array String := #[]
  forward : Array String := #[]
  /-- Its left side, or its whole conclusion if it is no equation, occurs somewhere. -/
  occurs : Bool := false
  /-- Its right side does. -/
  occursBack : Bool := false
  /-- Somewhere it fits with every condition settled. -/
  ready : Bool := false
  deriving ToJson

def add (list : Array String) (item : String) : Array String := if list.contains item then list else list.push item

def closing (sites : Sites) (lemma : Instance) : StateRefT Fit MetaM Unit := do
  let attempt (how : String) (pattern : Expr) (also : Option Expr) : StateRefT Fit MetaM Unit := do
    let some unsettled ← unify sites lemma (← whnfR pattern) sites.target also | return
    modify fun fit => { fit with fits := fit.fits.push how, ready := fit.ready || unsettled == 0 }
    if unsettled == 0 then modify fun fit => { fit with fits := add fit.fits "exact" }
  attempt "apply" lemma.conclusion none
  if let some (lhs, rhs) := lemma.conclusion.iff? then
    attempt "mpr" lhs rhs
    attempt "mp" rhs lhs
  if let .app (.app relation lhs) rhs := lemma.conclusion then
    if [``Eq, ``Iff, ``Ne].any relation.isAppOf then attempt "symm" (mkApp2 relation rhs lhs) none

def rewriting (sites : Sites) (lemma : Instance) : StateRefT Fit MetaM Unit := do
  let sides := lemma.conclusion.iff? <|> lemma.conclusion.eq?.map (·.2)
  let patterns := match sides with
    | some (lhs, rhs) => [("rw", lhs), ("rw_back", rhs)]
    | none => [("rw", lemma.conclusion.not?.getD lemma.conclusion)]
  for (how, pattern) in patterns do
    let some key := keyOf pattern | continue
    let mut found : Array Place := #[]
    for (term, place) in (sites.subterms.getD key #[]).take 12 do
      if found.contains place then continue
      let some unsettled ← unify sites lemma pattern term | continue
      found := found.push place
      modify fun fit =>
        if how == "rw" then { fit with occurs := true, ready := fit.ready || unsettled == 0 }
        else { fit with occursBack := true }
      if sides.isSome then
        match place with
        | .target => modify fun fit => { fit with fits := fit.fits.push how }
        | .hypothesis name => if how == "rw" then modify fun fit => { fit with rewrites := add fit.rewrites name }
        | .bound => pure ()

def forwards (sites : Sites) (lemma : Instance) : StateRefT Fit MetaM Unit := do
  for condition in lemma.conditions do
    let pattern := (← inferType condition).cleanupAnnotations
    for (name, type) in sites.hypotheses do
      if (← unify sites lemma pattern type).isSome then
        modify fun fit => { fit with forward := add fit.forward name }

/-- Every way in which the theorem fits. One that is slow to unify fits in no way. -/
def fit (sites : Sites) (name : Name) : MetaM Fit :=
  withTheReader Core.Context ({ · with maxHeartbeats := 100 * 1000 }) <| withCurrHeartbeats do
    let all : MetaM Fit := withNewMCtxDepth <| withReducible do
      let lemma ← instantiate name
      return (← (do closing sites lemma; rewriting sites lemma; forwards sites lemma).run {}).2
    tryCatchRuntimeEx all fun _ => pure {}

end Wayfinder.Fits
