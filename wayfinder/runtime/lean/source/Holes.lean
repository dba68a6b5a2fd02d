import Compat
/-!
Captures the live state at each hole, through elaborators that are added to the environment with no
import and no edit. The info tree will not do: its environment holds the declaration being proved.
-/
open Lean Elab Meta Tactic

namespace Wayfinder

/-- All that a tactic runs in. It is a plain value, so any number of attempts can start from it. -/
structure Snapshot where
  coreContext : Core.Context
  metaContext : Meta.Context
  termContext : Term.Context
  coreState : Core.State
  metaState : Meta.State
  termState : Term.State
  goals : List MVarId

def Snapshot.take (goals : List MVarId) : TermElabM Snapshot :=
  return {
    coreContext := ← readThe Core.Context, metaContext := ← readThe Meta.Context, termContext := ← read
    coreState := { ← getThe Core.State with messages := {}, infoState := { enabled := false } }
    metaState := ← getThe Meta.State, termState := { ← get with pendingMVars := [] }, goals }

/-- Runs `action` with error recovery off and a fresh allowance of heartbeats. -/
def Snapshot.run (snapshot : Snapshot) (action : TacticM α) (cancel : Option IO.CancelToken := none) :
    EIO Exception α := do
  let core := { snapshot.coreContext with cancelTk? := cancel, initHeartbeats := ← IO.getNumHeartbeats }
  let term := { snapshot.termContext with errToSorry := false, tacSnap? := none }
  (action { elaborator := .anonymous, recover := false }).run' { goals := snapshot.goals }
    |>.run' term snapshot.termState |>.run' snapshot.metaContext snapshot.metaState
    |>.run' core snapshot.coreState

/-- One goal that reached one hole. -/
structure Capture where
  source : Syntax
  snapshot : Snapshot
  /-- No other goal was waiting behind it. -/
  alone : Bool

def isHole (stx : Syntax) : Bool :=
  [``Parser.Tactic.tacticSorry, ``Parser.Tactic.tacticAdmit, ``Parser.Term.sorry].contains stx.getKind
    && stx.getHeadInfo matches .original ..

/-- The holes written in a command. Those in a quotation are data. -/
partial def holesIn (stx : Syntax) : Array Syntax :=
  if isHole stx then #[stx]
  else if stx.isQuot then #[]
  else if stx.isOfKind choiceKind then holesIn stx[0]
  else stx.getArgs.flatMap holesIn

private def hookKind := `Wayfinder.hook

private def hook (hole : Syntax) : Syntax := .node (.fromRef hole) hookKind #[hole]

/--
A capture is marked by a silent message: backtracking takes the message back, and so tells the captures
that count from those in a branch that was given up.
-/
private def record (captures : IO.Ref (Array Capture)) (source : Syntax) (goal : MVarId) (alone : Bool) :
    TermElabM Unit := do
  let snapshot ← Snapshot.take [goal]
  let index ← captures.modifyGet fun all => (all.size, all.push { source, snapshot, alone })
  logAt source (.tagged (.num hookKind index) .nil) .information (isSilent := true)

def surviving (captures : Array Capture) (messages : MessageLog) : Array Capture :=
  messages.toArray.filterMap fun message =>
    match message.kind with
    | .num kind index => if kind == hookKind then captures[index]? else none
    | _ => none

private def atTactic (captures : IO.Ref (Array Capture)) : Tactic := fun stx => do
  let goal ← getMainGoal
  record captures stx[0] goal ((← getUnsolvedGoals).length == 1)
  withRef stx[0] <| admitGoal goal (synthetic := false)

/-- A proof waits for the term around it, as the `by` that replaces it will. Data is left to Lean's own `sorry`. -/
private def atTerm (captures : IO.Ref (Array Capture)) : Term.TermElab := fun stx expected? => do
  unless isHole stx do throwUnsupportedSyntax
  Term.tryPostponeIfNoneOrMVar expected?
  let type ← expected?.getDM mkFreshTypeMVar
  if ← isProp type then
    let tactic : TSyntax `tactic := ⟨hook stx⟩
    Term.elabTerm (← `(by $tactic:tactic)) type
  else
    record captures stx (← mkFreshExprMVar type).mvarId! true
    mkLabeledSorry type (synthetic := false) (unique := true)

def watchHoles (env : Environment) (captures : IO.Ref (Array Capture)) : Environment :=
  let expand : Macro := fun stx => if isHole stx then pure (hook stx) else Macro.throwUnsupported
  let env := [``Parser.Tactic.tacticSorry, ``Parser.Tactic.tacticAdmit].foldl (init := env) fun env key =>
    addHook macroAttribute key expand env
  let env := addHook tacticElabAttribute hookKind (atTactic captures) env
  addHook Term.termElabAttribute ``Parser.Term.sorry (atTerm captures) env

/-- Why this goal is not ours to prove, if it is not. -/
def whyUnfit (goal : MVarId) : MetaM (Option String) := goal.withContext do
  let target ← instantiateMVars (← goal.getType)
  if target.getAppFn.isMVar || target.isSyntheticSorry then return some "unknown type"
  unless ← isProp target do return some "data"
  let mut parts := #[target]
  for decl in ← getLCtx do
    if decl.isImplementationDetail then continue
    parts := parts.push (← instantiateMVars decl.type)
    if let some value := decl.value? then
      unless ← isProp decl.type do parts := parts.push (← instantiateMVars value)
  if parts.any (·.hasSorry) then return some "other hole"
  if parts.any (·.hasExprMVar) then return some "metavariable"
  return none

/-- Whether the hole is part of what a declaration states. -/
def inStatement (command hole : Syntax) : Bool :=
  let kinds := [``Parser.Command.declSig, ``Parser.Command.optDeclSig, ``Parser.Command.variable]
  (command.find? fun part => kinds.contains part.getKind && (holesIn part).any (·.getPos? == hole.getPos?)).isSome

/--
A definition sees every section variable, and gains an argument for each that it uses. This hides those
that the finished declaration, of type `type`, does not take, and names the ones that might have told
something of the goal.
-/
def hideUnusedVariables (type : Expr) : TacticM (Array Name) := withMainContext do
  let taken := type.getForallBinderNames
  let variables := (← readThe Term.Context).sectionFVars.toArray.filterMap (·.2.fvarId?)
  let lctx ← getLCtx
  let unused := variables.filter fun id => (lctx.find? id).any (!taken.contains ·.userName)
  if unused.isEmpty then return #[]
  let (goal, hidden) ← (← getMainGoal).tryClearMany' unused
  replaceMainGoal [goal]
  hidden.filterMapM fun id => do
    let type ← instantiateMVars (← id.getType)
    unless type.hasFVar || (← isProp type) do return none
    return (← id.getUserName).eraseMacroScopes

end Wayfinder
