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
  -- Each lemma meets each hypothesis, so of very many only the latest are kept.
  hypotheses := hypotheses.extract (hypotheses.size - 40)
  let all : StateRefT Sites MetaM Unit := do
    gather target .target
    for (name, type) in hypotheses.reverse do gather type (.hypothesis name)
  return (← all.run { target := ← whnfR target, hypotheses }).2

/-- `n + 1`, `n.succ` and numerals unify with each other, whatever their heads. -/
def isNumeric (name : Name) : Bool := [``Nat.succ, ``Nat.zero, ``OfNat.ofNat, ``HAdd.hAdd].contains name

/-- A quick way to see that two terms cannot unify. The pattern's loose variables match anything. -/
partial def clash (pattern term : Expr) : MetaM Bool := do
  let some head := pattern.getAppFn.constName? | return false
  let some declared := (← getEnv).findConstVal? head | return false
  if (← isReducible head) || Features.isProposition (← getEnv) [] declared.type then return false
  if let .fvar id := term then return !(← id.isLetVar)
  let some other := term.getAppFn.constName? | return false
  if head != other then return !(isNumeric head && isNumeric other) && !(← isReducible other)
  if pattern.getAppNumArgs != term.getAppNumArgs then return false
  let mut signature := declared.type
  for mine in pattern.getAppArgs, theirs in term.getAppArgs do
    let .forallE _ _ rest binder := signature | break
    if !binder.isInstImplicit && (← clash mine theirs) then return true
    signature := rest
  return false

/-- A lemma's binders' types and its conclusion: with loose variables, or with a metavariable for each. -/
structure Shape where
  binders : Array Expr := #[]
  conclusion : Expr

def shapeOf (type : Expr) (binders : Array Expr := #[]) : Shape :=
  match type with
  | .forallE _ binder body _ => shapeOf body (binders.push binder)
  | _ => { binders, conclusion := type }

inductive Use
  | closing (how : String)
  | rewriting (back : Bool) (place : Place)
  | forward (hypothesis : String)
  deriving BEq

/-- One way in which a lemma might be used, if a pattern of it unifies with a term of the goal. -/
structure Attempt where
  use : Use
  pattern : Shape → Expr
  term : Expr
  /-- What is left to prove, besides the lemma's conditions. -/
  also : Shape → Option Expr := fun _ => none

def attempts (sites : Sites) (shape : Shape) : Array Attempt := Id.run do
  let whole (shape : Shape) := shape.conclusion.cleanupAnnotations
  let lhs shape := (whole shape).appFn!.appArg!
  let rhs shape := (whole shape).appArg!
  let (isIff, isEq) := ((whole shape).isAppOfArity ``Iff 2, (whole shape).isAppOfArity ``Eq 3)
  let closing how pattern (also := fun _ => none) : Attempt := { use := .closing how, pattern, term := sites.target, also }
  let mut all := #[closing "apply" whole]
  if isIff then all := all ++ #[closing "mpr" lhs (some <| rhs ·), closing "mp" rhs (some <| lhs ·)]
  if isIff || isEq || (whole shape).isAppOfArity ``Ne 3 then
    all := all.push <| closing "symm" fun shape => mkApp2 (whole shape).appFn!.appFn! (rhs shape) (lhs shape)
  let atom shape := (whole shape).not?.getD (whole shape)
  for (back, pattern) in if isIff || isEq then [(false, lhs), (true, rhs)] else [(false, atom)] do
    for (term, place) in ((keyOf (pattern shape)).bind sites.subterms.get?).getD #[] |>.take 12 do
      all := all.push { use := .rewriting back place, pattern, term }
  for index in [0:shape.binders.size] do
    let pattern (shape : Shape) := shape.binders[index]!.cleanupAnnotations
    for (name, term) in sites.hypotheses do
      if (keyOf term).isSome && keyOf term == keyOf (pattern shape) then
        all := all.push { use := .forward name, pattern, term }
  return all

/-- If the attempt unifies, whether the hypotheses settle all that it leaves. -/
def unify (sites : Sites) (arguments : Array (Expr × BinderInfo)) (shape : Shape) (attempt : Attempt) :
    MetaM (Option Bool) := withoutModifyingMCtx do
  let pattern ← if attempt.use matches .closing _ then whnfR (attempt.pattern shape) else pure (attempt.pattern shape)
  unless pattern.getAppFn.isConst && keyOf pattern == keyOf attempt.term do return none
  unless ← isDefEq pattern attempt.term do return none
  let mut wanted := (attempt.also shape).toArray
  for (argument, binder) in arguments do
    if ← argument.mvarId!.isAssigned then continue
    let type ← inferType argument
    if binder.isInstImplicit then
      if (← trySynthInstance type) matches .none then return none
    else if ← isProp type then wanted := wanted.push type
  unless ← wanted.allM fun type => sites.hypotheses.anyM fun (_, known) => isDefEq type known do return some false
  -- A lemma that takes data which the goal does not determine, such as a witness, closes nothing by itself.
  let determined := arguments.allM fun (argument, binder) =>
    pure binder.isInstImplicit <||> argument.mvarId!.isAssigned <||> isProof argument
  some <$> (pure !(attempt.use matches .closing _) <||> determined)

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

def Fit.add (fit : Fit) (use : Use) (equation settled : Bool) : Fit :=
  match use with
  | .forward name => { fit with forward := fit.forward.push name }
  | .closing how =>
    let exact := if settled && !fit.fits.contains "exact" then #["exact"] else #[]
    { fit with fits := fit.fits.push how ++ exact, ready := fit.ready || settled }
  | .rewriting true place =>
    { fit with occursBack := true, fits := if place == .target then fit.fits.push "rw_back" else fit.fits }
  | .rewriting false place =>
    let fit := { fit with occurs := true, ready := fit.ready || settled }
    match equation, place with
    | true, .target => { fit with fits := fit.fits.push "rw" }
    | true, .hypothesis name => { fit with rewrites := fit.rewrites.push name }
    | _, _ => fit

def fitOrThrow (sites : Sites) (name : Name) : MetaM Fit := do
  let loose := shapeOf (← getConstVal name).type
  let hopeful ← (attempts sites loose).filterM fun attempt => not <$> clash (attempt.pattern loose) attempt.term
  if hopeful.isEmpty then return {}
  let type ← inferType (← mkConstWithFreshMVarLevels name)
  let (arguments, binders, conclusion) ← forallMetaBoundedTelescope type loose.binders.size
  let shape : Shape := { binders := ← arguments.mapM inferType, conclusion }
  let equation := [``Eq, ``Iff].any conclusion.cleanupAnnotations.isAppOf
  let mut (fit, found) := (({} : Fit), (#[] : Array Use))
  for attempt in hopeful do
    if found.contains attempt.use then continue
    if let some settled ← unify sites (arguments.zip binders) shape attempt then
      (fit, found) := (fit.add attempt.use equation settled, found.push attempt.use)
  return fit

/-- Every way in which the theorem fits. One that is slow to unify fits in no way. -/
def fit (sites : Sites) (name : Name) : MetaM Fit :=
  withTheReader Core.Context ({ · with maxHeartbeats := 100 * 1000 }) <| withCurrHeartbeats <|
    tryCatchRuntimeEx (withNewMCtxDepth <| withReducible <| fitOrThrow sites name) fun _ => pure {}

end Wayfinder.Fits
