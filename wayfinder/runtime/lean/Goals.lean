import Reliance
/-! Describes a goal to the search. -/
open Lean Meta

namespace Wayfinder

private def shown (e : Expr) : MetaM String := return (← ppExpr (← instantiateMVars e)).pretty (width := 100000)

private def headOf (type : Expr) : MetaM (Option String) := do
  let type := (← instantiateMVars type).cleanupAnnotations
  return if type.isForall then some "∀" else type.getAppFn.constName?.map (toString <| userName ·)

private def inductiveOf (type : Expr) : MetaM (Option InductiveVal) := do
  let .const name _ := (← whnfD type).getAppFn | return none
  let .inductInfo info ← getConstInfo name | return none
  return some info

/-- The name as it would be written here, if it can be. -/
def written? (name : Name) : MetaM (Option String) :=
  return (← unresolveNameGlobalAvoidingLocals? name).map toString

/-- The constants of a term that a reader sees: those in instances and proofs are left out. -/
private partial def visibleConstants (e : Expr) : StateRefT (Array Name × ExprSet) MetaM Unit := do
  if (← get).2.contains e then return
  modify fun (names, seen) => (names, seen.insert e)
  match e with
  | .const name _ => modify fun (names, seen) => (if names.contains name then names else names.push name, seen)
  | .app .. =>
    let function := e.getAppFn
    let mut type ← if let .const name _ := function then pure (← getConstInfo name).type else pure default
    visibleConstants function
    for argument in e.getAppArgs do
      unless type.isForall && type.bindingInfo!.isInstImplicit do visibleConstants argument
      if type.isForall then type := type.bindingBody!
  | .lam _ type body _ | .forallE _ type body _ => visibleConstants type; visibleConstants body
  | .letE _ _ value body _ => visibleConstants value; visibleConstants body
  | .mdata _ inner | .proj _ _ inner => visibleConstants inner
  | _ => pure ()

/-- The definitions in these terms that could be unfolded, the most recently defined first. -/
private def definitionsIn (terms : Array Expr) : MetaM (Array DefinitionVal) := do
  let env ← getEnv
  let (_, names, _) ← (terms.forM visibleConstants).run (#[], {})
  let found ← names.filterMapM fun name => do
    let some (.defnInfo info) := env.find? name | return none
    let plumbing := env.isProjectionFn name || (userName name).isInternalDetail || isAuxRecursor env name
      || [``Not, ``Ne, ``ite, ``dite, ``cond, ``GE.ge, ``GT.gt, ``autoParam, ``optParam].contains name
      || (info.type.getForallBody.isSort && !info.type.getForallBody.isProp)
    return if plumbing || (← isInstance name) then none else some info
  let age (info : DefinitionVal) := ((env.getModuleIdxFor? info.name).map (·.toNat)).getD env.header.moduleNames.size
  return found.insertionSort (age · > age ·)

private def simpUnfolds (name : Name) : MetaM Bool := do
  let theorems ← getSimpTheorems
  return theorems.isDeclToUnfold name || theorems.isLemma (.decl (name ++ `eq_1))

private def describeLocal (decl : LocalDecl) : MetaM Json := do
  let type ← inductiveOf decl.type
  return json% {
    name: $(decl.userName.toString (escape := !decl.userName.isInaccessibleUserName)), type: $(← shown decl.type),
    is_proof: $(← isProp decl.type), is_instance: $((← isClass? decl.type).isSome),
    value: $(← decl.value?.mapM shown), head: $(← headOf decl.type),
    constructors: $(type.map (·.ctors.length)), recursive: $(type.any (·.isRec)) }

def describeGoal (goal : MVarId) : MetaM Json := goal.withContext do
  let lctx := (← getLCtx).sanitizeNames.run' { options := ← getOptions }
  let decls := lctx.decls.toArray.filterMap id |>.filter (!·.isImplementationDetail)
  let target ← instantiateMVars (← goal.getType)
  let facts ← (← decls.filterM (isProp ·.type)).mapM (instantiateMVars ·.type)
  let definitions ← definitionsIn (#[target] ++ facts)
  let names (infos : Array DefinitionVal) := infos.filterMapM (written? ·.name)
  let binders ← forallTelescope target fun variables _ => variables.mapM fun x => do
    let name ← x.fvarId!.getUserName
    let usual := if ← isProof x then "h" else "x"
    return if name.hasMacroScopes then usual else name.toString
  let env ← getEnv
  let tag ← goal.getTag
  withLCtx lctx (← getLocalInstances) do
    return json% {
      locals: $(← decls.mapM describeLocal), target: $(← shown target), head: $(← headOf target),
      definitions: $(← names definitions), calls: $(← names (← definitions.filterM (isRecursiveDefinition ·.name))),
      known_to_simp: $(← names (← definitions.filterM (simpUnfolds ·.name))),
      own: $(← names (definitions.filter fun info => !isCore env info.name)), binders: $binders,
      case: $(if tag.isAnonymous then none else some tag.eraseMacroScopes.toString) }
where
  isCore (env : Environment) (name : Name) : Bool :=
    (env.getModuleIdxFor? name).any fun index => [`Init, `Std, `Lean].contains env.header.moduleNames[index]!.getRoot

end Wayfinder
