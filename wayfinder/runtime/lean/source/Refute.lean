import Attempt
import Code
/-! Gives the tests a goal as code, and has the kernel confirm the values that they found to make it false. -/
open Lean Elab Meta

namespace Wayfinder

/-- The goal with all its locals bound. -/
private def closed (goal : MVarId) : MetaM Expr := goal.withContext do
  let locals := (← getLCtx).foldl (init := #[]) fun all decl =>
    if decl.isImplementationDetail then all else all.push decl.toExpr
  let statement ← zetaReduce (← instantiateMVars (← mkForallFVars locals (← goal.getType)))
  if statement.hasMVar || statement.hasFVar then throwError "the goal is not closed"
  return atLowestLevels statement

/-- The statement as a `∀` or an implication, if it is one behind the project's definitions. -/
private def asForall (statement : Expr) : MetaM Expr := do
  let opened ← whnfD statement.cleanupAnnotations
  let isOwn := statement.cleanupAnnotations.getAppFn.constName?.all (!isCore (← getEnv) ·)
  return if opened.isForall && isOwn then opened else statement.cleanupAnnotations

/-- The variables of a goal, its premises and its conclusion. -/
partial def testable (goal : MVarId) : TableM Json := do
  let statement ← closed goal
  withLCtx {} #[] (go statement #[] #[])
where
  go (statement : Expr) (variables premises : Array Json) : TableM Json := do
    let .forallE name type body info ← asForall statement
      | return json% {variables: $variables, premises: $premises, conclusion: $(← Code.code statement)}
    if let some standIn ← standIn? type then return ← go (body.instantiate1 standIn) variables premises
    withLocalDecl name info type fun x => do
      if ← isProp type then return ← go (body.instantiate1 x) variables (premises.push (← Code.code type))
      let described := toJson #[Code.variable' x, toJson (← sortOf type)]
      go (body.instantiate1 x) (variables.push described) (premises ++ (← (← Code.guards x).mapM Code.code))

/-- A proof of a closed proposition by the kernel's evaluation, or else by the first of these tactics that finds one. -/
private def proveClosed (tactics : Array String) (proposition : Expr) : TermElabM Expr := do
  if let some proof ← observing? (mkDecideProof proposition) then
    if (Kernel.check (← getEnv) {} proof).isOk then return proof
  for text in tactics do
    let .ok tactic ← parseTactics text | continue
    let proof ← mkFreshExprMVar proposition
    if let some [] ← observing? (Tactic.run proof.mvarId! (Tactic.withoutRecover (Tactic.evalTactic tactic))) then
      return ← instantiateMVars proof
  throwError "no proof of {proposition}"

/--
If these values make the goal false: each as `name := value`, and what the refutation rests on. A counterexample meets
the standard of a proof, so the kernel checks it.
-/
def confirm (goal : MVarId) (values : List Json) (tactics : Array String) : TermElabM Json := do
  let statement ← closed goal
  withLCtx {} #[] do
    let prove (proposition : Expr) := (proveClosed tactics proposition).run'
    let mut (rest, values, arguments, shown) := (statement, values, #[], #[])
    repeat
      let .forallE name type body _ ← asForall rest | break
      let standIn ← standIn? type
      let value ← standIn.getDM (valueOf prove type (values.headD .null))
      unless ← isProp type <||> (Option.isSome <$> isClass? type) do
        shown := shown.push s!"{name.eraseMacroScopes} := {(← ppExpr value).pretty (width := 100000)}"
        if standIn.isNone then values := values.tail
      (rest, arguments) := (body.instantiate1 value, arguments.push value)
    let refutation ← instantiateMVars <| .lam `h statement (.app (← prove (mkNot rest)) (mkAppN (.bvar 0) arguments)) .default
    guard (!refutation.hasMVar && (Kernel.check (← getEnv) {} refutation).isOk)
    let (_, reliance) ← (addTerm [] `example refutation).run {}
    return json% {values: $shown, rests_on: $(reliance.names)}

end Wayfinder
