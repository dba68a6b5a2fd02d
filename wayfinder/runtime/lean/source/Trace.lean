import Compat

/-!
Records each tactic of a command while it runs. The command's syntax is rewritten so that every tactic
passes through `traced`. Info trees would cost more, and hold neither times nor the live environment.
-/

open Lean Elab Meta Tactic

namespace Wayfinder.Trace

/-- One run of one tactic. A combinator has no `goal`: it only says where the steps inside it belong. -/
structure Event where
  id : Nat
  inside : Option Nat
  declaration : String
  line : Nat
  column : Nat
  tactic : String
  goal : Option String
  consumed : Array String
  produced : Array String
  constants : Array String
  used : Array String
  cited : Array String
  nanos : Nat
  deriving ToJson

structure State where
  events : Array Event := #[]
  next : Nat := 0
  inside : Option Nat := none
  /-- Time spent in steps, so that a step's cost leaves out the steps inside it. -/
  nanos : Nat := 0
  runs : Std.HashMap Nat Nat := {}
  premises : NameSet := {}

def stepKind : SyntaxNodeKind := `Wayfinder.step

/-- `t <;> u` can run `u` on hundreds of like goals. Only so many runs of one tactic are printed. -/
def runsKept := 6

def isSequence (stx : Syntax) : Bool :=
  stx.isOfKind ``Parser.Tactic.tacticSeq1Indented || stx.isOfKind ``Parser.Tactic.tacticSeqBracketed

def isThen (stx : Syntax) : Bool := stx.isOfKind ``Parser.Tactic.«tactic_<;>_»

def isCombinator (stx : Syntax) : Bool :=
  isThen stx || stx.isOfKind ``Lean.cdot ||
    ["(", "case", "case'", "next", "all_goals", "any_goals", "try", "first", "repeat", "repeat'", "iterate", "focus",
      "classical", "open", "set_option", "with_reducible", "rotate_left", "rotate_right", "skip", "done", "on_goal",
      "pick_goal", "swap"].contains (stx.getHead?.getD .missing).getAtomVal

/-- Wraps each tactic, but none that is stored to be run elsewhere, or that `simp` runs for side goals. -/
partial def wrap (stx : Syntax) : Syntax :=
  if stx.isQuot || stx.isOfKind ``Parser.Term.binderTactic || stx.isOfKind ``Parser.Tactic.discharger then stx
  else
    let stx := stx.modifyArgs (·.map wrap)
    let wrapAlternate (list : Syntax) := list.modifyArgs <| Array.mapIdx fun i item =>
      if i % 2 == 0 then mkNode stepKind #[item] else item
    if isThen stx then wrapAlternate stx
    else if isSequence stx then stx.modifyArgs (·.map fun part => if part.isOfKind nullKind then wrapAlternate part else part)
    else stx

/-- What tactics put in terms to join the real premises together. -/
def isGlue (name : Name) : Bool :=
  [`Lean, `Int.Linear, `Nat.Linear, `Int.Internal, `Nat.Internal, `Nat.Simproc, `Nat.ToInt, `Mathlib.Tactic,
    `Mathlib.Meta].any (·.isPrefixOf name) ||
  [``Eq.trans, ``Eq.symm, ``congr, ``congrArg, ``congrFun, `congrFun', ``of_eq_true, ``eq_self, ``eq_true, ``eq_false,
    ``rfl, ``Iff.rfl, ``iff_self, ``Iff.mp, ``Iff.mpr, ``ite_congr, ``dite_congr, ``forall_congr, ``implies_congr,
    ``of_decide_eq_true, ``Decidable.byContradiction, ``eq_of_heq, ``Eq.mpr_prop, ``Eq.mpr_not].contains name

/-- The theorems in a term, looking through the helpers that `simp`, `omega` and `grind` declare. -/
partial def theoremsIn (env : Environment) (term : Expr) (found : NameSet := {}) : NameSet :=
  term.foldConsts found fun name found =>
    if !wasOriginallyTheorem env name || isGlue (userName name) then found
    else if !(userName name).isInternal then found.insert name
    else match env.find? name |>.bind (·.value? (allowOpaque := true)) with
      | some value => theoremsIn env value found
      -- A module sees no imported proof; a helper made by `@[simp]` is named after its lemma.
      | none => if wasOriginallyTheorem env name.getPrefix then found.insert name.getPrefix else found

/-- The theorems and definitions that a tactic's own text names. -/
partial def citedIn (stx : Syntax) (found : NameSet := {}) : MetaM NameSet := do
  if stx.isOfKind stepKind || stx.isOfKind ``Parser.Term.typeSpec then return found
  unless stx.isIdent do return ← stx.getArgs.foldlM (fun found part => citedIn part found) found
  if (← resolveLocalName stx.getId).isSome then return found
  let env ← getEnv
  let names := (← meanings stx.getId).map (·.1)
  return names.foldl (init := found) fun found name =>
    if env.contains name && !isGlue name && !isInductiveCore env name then found.insert name else found

def constantsOf (goal : MVarId) : MetaM NameSet := goal.withContext do
  let mut types := #[← goal.getType]
  for decl in ← getLCtx do
    unless decl.isImplementationDetail do types := types.push decl.type
  let env ← getEnv
  types.foldlM (init := {}) fun found type => do
    return (← instantiateMVars type).foldConsts found fun name found =>
      if isInstanceCore env name then found else found.insert name

def names (set : NameSet) : Array String := set.toArray.map (toString ∘ userName)

def traced (state : IO.Ref State) : Tactic := fun wrapper => do
  let stx := wrapper[0]
  let before ← getUnsolvedGoals
  let (some range, goal :: _) := (stx.getRange?, before) | evalTactic stx
  let entered ← IO.monoNanosNow
  let (id, inside, earlier, runs) ← state.modifyGet fun s =>
    let runs := s.runs.getD range.start.byteIdx 0
    ((s.next, s.inside, s.nanos, runs), { s with next := s.next + 1, inside := some s.next })
  try
    let printed := !isCombinator stx && runs < runsKept
    let (text, constants, cited) ← if !printed then pure (none, {}, {}) else withoutModifyingState do
      pure (some (toString (← ppGoal goal)), ← constantsOf goal, ← goal.withContext (citedIn stx))
    let started ← IO.monoNanosNow
    evalTactic stx
    let stopped ← IO.monoNanosNow
    let after ← getUnsolvedGoals
    let env := (← getEnv).setExporting false
    let used ← if printed then pure (theoremsIn env (← instantiateMVars (.mvar goal))) else pure {}
    let fileMap ← getFileMap
    let position := fileMap.toPosition range.start
    let missing (goals others : List MVarId) := (goals.filter (!others.contains ·)).toArray.map (toString ·.name)
    let event : Event := {
      id, inside, line := position.line, column := position.column, goal := text
      declaration := toString (userName ((← Term.getDeclName?).getD .anonymous))
      tactic := if isCombinator stx then "" else Range.textIn range fileMap.source
      consumed := missing before after, produced := missing after before
      constants := names constants, used := names used, cited := names cited
      nanos := stopped - started - ((← state.get).nanos - earlier) }
    let now ← IO.monoNanosNow
    state.modify fun s => { s with
      events := s.events.push event, nanos := earlier + (now - entered)
      runs := if printed then s.runs.insert range.start.byteIdx (runs + 1) else s.runs
      premises := s.premises.append used |>.append cited }
  finally
    state.modify ({ · with inside })

/-- Teaches an environment to run wrapped tactics. -/
def install (state : IO.Ref State) (env : Environment) : Environment :=
  addHook tacticElabAttribute stepKind (traced state) env

end Wayfinder.Trace
