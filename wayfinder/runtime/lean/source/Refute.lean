import Reliance
/-! Looks for small values that make a goal false, and has the kernel confirm them. -/
open Lean Meta

namespace Wayfinder

private def numeral (type : Expr) (value : Int) : MetaM Expr := do
  let number ← mkNumeral type value.natAbs
  if value < 0 then mkAppM ``Neg.neg #[number] else pure number

/-- A closed value of `type`, of about this size. Types become `Nat`. -/
private partial def sample (type : Expr) (size : Nat) : OptionT (StateRefT StdGen MetaM) Expr := do
  let pick (bound : Nat) : OptionT (StateRefT StdGen MetaM) Nat := modifyGet (randNat · 0 bound)
  if type.isProp then return mkConst (if (← pick 1) == 0 then ``True else ``False)
  if type.isSort then return mkConst ``Nat
  if ← isProp type then
    guard ((← decides type) == some true)
    return ← mkDecideProof type
  if (← isClass? type).isSome then return ← OptionT.mk (synthInstance? type)
  let type ← whnfD type
  if type.isConstOf ``Nat then return mkNatLit (← pick (size + 1))
  if type.isConstOf ``Int then return ← numeral type ((← pick (2 * size + 2)) - (size + 1 : Int))
  if let .forallE name domain body info := type then
    guard !body.hasLooseBVars
    if (← pick 1) == 0 && (← isDefEq domain body) then return .lam name domain (.bvar 0) info
    return .lam name domain (← sample body size) info
  let .const name levels := type.getAppFn | failure
  let .inductInfo info ← getConstInfo name | failure
  guard (info.numIndices == 0 && !info.ctors.isEmpty && !(info.isRec && info.ctors.length == 1 && size == 0))
  let index ← if size == 0 && info.isRec then pure 0 else pick (info.ctors.length - 1)
  let mut value := mkAppN (.const info.ctors[index]! levels) type.getAppArgs
  repeat
    let .forallE _ field _ _ ← whnfD (← inferType value) | break
    let recursive := (field.find? (·.isConstOf name)).isSome
    guard (size > 0 || !recursive)
    value := .app value (← sample field (if recursive then size - 1 else size))
  return value
where
  decides (proposition : Expr) : MetaM (Option Bool) := do
    let some decision ← synthInstance? (mkApp (mkConst ``Decidable) proposition) | return none
    let result ← withTransparency .all <| whnf (mkApp2 (mkConst ``Decidable.decide) proposition decision)
    return if result.isConstOf ``true then some true else if result.isConstOf ``false then some false else none

/-- One draw of values for a closed statement's variables that meets its hypotheses and fails its conclusion. -/
private def draw (statement : Expr) (size : Nat) : OptionT (StateRefT StdGen MetaM) (Array String) := do
  let mut rest := statement
  let mut values := #[]
  let mut shown := #[]
  while rest.isForall do
    let type := rest.bindingDomain!
    let value ← sample type size
    guard (← isDefEq (← inferType value) type)
    unless (← isProp type) || (← isClass? type).isSome do
      shown := shown.push s!"{rest.bindingName!.eraseMacroScopes} := {← ppExpr value}"
    values := values.push value
    rest := (rest.bindingBody!.instantiate1 value).cleanupAnnotations
  let negation ← sample (mkNot rest) size
  let refutation ← instantiateMVars <| .lam `h statement (.app negation (mkAppN (.bvar 0) values)) .default
  guard (Kernel.check (← getEnv) {} refutation).isOk
  let (_, reliance) ← (addTerm [] `example refutation).run {}
  guard reliance.names.isEmpty
  return shown

/-- A counterexample, as `name := value`, among this many seeded draws. -/
def refute (goal : MVarId) (draws : Nat) : MetaM (Option (Array String)) := goal.withContext do
  let locals := (← getLCtx).foldl (init := #[]) fun all decl =>
    if decl.isImplementationDetail then all else all.push decl.toExpr
  let statement ← zetaReduce (← instantiateMVars (← mkForallFVars locals (← goal.getType)))
  if statement.hasMVar || statement.hasFVar then return none
  -- `Nat` has to fit each type variable, whether that is a `Type u` or a `Sort u`.
  let levels := (collectLevelParams {} statement).params.toList
  let statement := statement.instantiateLevelParams levels <| levels.map fun level =>
    if (statement.find? (· == .sort (.param level))).isSome then .one else .zero
  withLCtx {} #[] <| (·.run' mkStdGen) <| show StateRefT StdGen MetaM _ from do
    for index in [0 : if statement.isForall then draws else 1] do
      if let some values ← tryCatch (draw statement (min 6 (1 + index / 8))).run fun _ => pure none then return some values
    return none

end Wayfinder
