import Holes
import Goals
import Meaning
import Reliance
/-! Runs one tactic under a clock, and applies the first stage of checking to what it did. -/
open Lean Elab Meta Tactic

namespace Wayfinder

inductive Failure where
  /-- `at?` is the byte of the tactic's text that Lean pointed at. -/
  | error (message : MessageData) (at? : Option Nat)
  | timeout

/-- Runs `action` until it ends or `token` is set, which the clock does. Code that ignores it needs a kill from outside. -/
def Snapshot.within (snapshot : Snapshot) (milliseconds : Nat) (token : IO.CancelToken) (action : TacticM α) :
    IO (Except Failure α) := do
  let deadline := (← IO.monoMsNow) + milliseconds
  discard <| IO.asTask (prio := .dedicated) do
    while !(← token.isSet) && (← IO.monoMsNow) < deadline do IO.sleep 4
    token.set
  let log ← IO.mkRef ({} : MessageLog)
  let action := try action finally log.set (← Core.getMessageLog)
  let (_, result) ← IO.FS.withIsolatedStreams (m := BaseIO) (snapshot.run action token).toBaseIO
  let late ← token.isSet
  token.set
  match result with
  | .ok value => return .ok value
  | .error error =>
    if late then return .error .timeout
    -- A tactic that aborts has logged why.
    if let (.internal .., some logged) := (error, (← log.get).toList.find? (·.severity == .error)) then
      return .error (.error logged.data none)
    return .error (.error error.toMessageData (if error.isRuntime then none else error.getRef.getPos?.map (·.byteIdx)))

def parseTactics (text : String) : CoreM (Except MessageData Syntax) := do
  let env ← getEnv
  let input := Parser.mkInputContext text "<tactic>"
  let context := { env, options := ← getOptions, currNamespace := ← getCurrNamespace, openDecls := ← getOpenDecls }
  let parser := Parser.andthenFn Parser.whitespace Parser.Tactic.tacticSeq.fn
  let state := parser.run input context (Parser.getTokenTable env) (Parser.mkParserState text)
  if state.hasError then return .error (state.toErrorMsg input)
  if !input.atEnd state.pos then return .error "it does not parse to its end"
  return .ok state.stxStack.back

structure Advance where
  states : Array Snapshot
  json : Json

/-- The theorems that a term cites, looking through the auxiliary ones that tactics make. -/
private partial def cited (term : Expr) : StateRefT NameSet MetaM Unit :=
  term.getUsedConstants.forM fun name => do
    if (← get).contains name then return
    modify (·.insert name)
    if (userName name).isInternalDetail then
      if let .thmInfo info ← getConstInfo name then cited info.value

private def hasMetavariable (goal : MVarId) : MetaM Bool := goal.withContext do
  if (← instantiateMVars (← goal.getType)).hasExprMVar || !(← isProp (← goal.getType)) then return true
  (← getLCtx).anyM fun decl => return (← instantiateMVars decl.type).hasExprMVar

/--
Derives the equations of the definitions that a tactic lists for `simp` or `grind`. A state that lacks
them has the kernel check them again in every attempt, which takes five times as long as the `simp`.
-/
def deriveEquations (tactic : Syntax) : MetaM Unit := do
  for part in tactic.topDown do
    unless [`Lean.Parser.Tactic.simpLemma, `Lean.Parser.Tactic.grindLemma].contains part.getKind do continue
    for (name, fields) in ← meanings part.getArgs.back!.getId do
      if fields.isEmpty && !(← isReducible name) then discard <| observing? (getEqnsFor? name)

/-- Statements that have been elaborated at this hole, by their text. -/
abbrev Statements := IO.Ref (Std.HashMap String Expr)

/-- Replaces the main goal by one that has these lemmas, given by name and statement, as its last hypotheses. -/
def assume (statements : Statements) (lemmas : Array (String × String)) : TacticM (Array FVarId) := withMainContext do
  let declarations ← lemmas.mapM fun (name, text) => do
    let type ← (← statements.get)[text]?.getDM do
      let type ← Term.elabType (← ofExcept (Parser.runParserCategory (← getEnv) `term text))
      Term.synthesizeSyntheticMVarsNoPostponing
      instantiateMVars type
    -- A `match` in it may have made a matcher that only this state has.
    unless type.hasMVar || type.getUsedConstants.any (userName · |>.isInternalDetail) do statements.modify (·.insert text type)
    return (Name.mkSimple name, type)
  withLocalDeclsDND declarations fun locals => do
    let goal ← getMainGoal
    unless locals.isEmpty do setGoals [(← mkFreshExprSyntheticOpaqueMVar (← goal.getType) (← goal.getTag)).mvarId!]
    return locals.map (·.fvarId!)

/--
`omega` and `grind` have the kernel check each proof that they find, which the final check does again. `decide` can
leave its answer to the kernel, and so may a tactic that we do not know.
-/
private def needsNoKernel (tactic : Syntax) : Bool :=
  let has (kind : Name) := (tactic.find? (·.isOfKind kind)).isSome
  (has `Lean.Parser.Tactic.omega || has `Lean.Parser.Tactic.grind) && !has `Lean.Parser.Tactic.decide

/-- `holes` are the file's open holes. With `finishing`, a tactic that leaves goals has failed.
`known` is what `generated` gives at the hole. The `assumed` locals are taken out of the goals that are left. -/
def attempt (printed : Printed) (tactic : Syntax) (finishing : Bool) (holes : List Position)
    (known : Array Name) (assumed : Array FVarId) : TacticM (Except MessageData Advance) := do
  let before ← getGoals
  let lctx := (← before.head!.getDecl).lctx
  withOptions (if needsNoKernel tactic then (debug.skipKernelTC.set · true) else id) (evalTactic tactic)
  Term.synthesizeSyntheticMVarsNoPostponing
  let messages ← Core.getMessageLog
  if let some error := messages.toList.find? (·.severity == .error) then return .error error.data
  let goals ← getUnsolvedGoals
  if finishing && !goals.isEmpty then return .error "it leaves goals"
  let terms ← assignedParts (before.toArray.map .mvar)
  if terms.any (·.hasSorry) then return .error "it uses `sorry`"
  if terms.any (·.hasAnyFVar fun id => (lctx.find? id).any (·.isAuxDecl)) then return .error "it cites the theorem itself"
  if goals.isEmpty && terms.any (·.hasExprMVar) then return .error "it leaves a metavariable"
  let owner := (← Term.getDeclName?).getD `example
  -- This only steers the search. The final check waits for every axiom.
  let (_, reliance) ← (terms.forM (addTerm holes owner)).run { deadline := some ((← IO.monoMsNow) + 500) }
  -- What a tactic hides in an auxiliary theorem is blamed on the declaration that it is proving.
  if reliance.names.contains (userName owner).toString then return .error "it uses `sorry` or the declaration itself"
  let (_, used) ← if goals.isEmpty then (terms.forM cited).run {} else pure ((), {})
  let relied ← (assumed.filter fun id => terms.any (·.containsFVar id)).mapM fun id => return toString (lctx.get! id).userName
  let goals ← goals.mapM (·.tryClearMany assumed)
  let coupled ← goals.anyM (hasMetavariable ·)
  let groups := if coupled then #[goals] else goals.toArray.map ([·])
  return .ok {
    states := ← groups.mapM (Snapshot.take ·)
    json := json% {
      goals: $(← goals.mapM (describeGoal printed ·)), coupled: $coupled, reliance: $reliance,
      warned: $(messages.toArray.any (·.severity == .warning)),
      said: $(← (messages.toArray.filter (·.severity == .information)).mapM (·.data.toString)),
      generates: $(decide (known.size < (generated (← getEnv)).size)),
      used: $(used.toArray.map (toString <| userName ·) ++ relied) } }

end Wayfinder
