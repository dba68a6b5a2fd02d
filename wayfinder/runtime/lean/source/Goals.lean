import Compat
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
  return (← shortestName? name).map toString

def isCore (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).any fun index => [`Init, `Std, `Lean].contains (moduleName env index).getRoot

private structure Seen where
  terms : ExprSet := {}
  names : Array Name := #[]
  /-- Methods of classes, each with an instance of the project's that it is applied to. -/
  methods : Array (Name × Name) := #[]

/-- The constants of a term that a reader sees: those in instances are left out. -/
private partial def visit (e : Expr) : StateRefT Seen MetaM Unit := do
  if (← get).terms.contains e then return
  modify fun seen => { seen with terms := seen.terms.insert e }
  match e with
  | .const name _ => modify fun seen => { seen with names := seen.names.push name }
  | .app .. =>
    let env ← getEnv
    let function := e.getAppFn.constName?.getD .anonymous
    let mut type := ((env.find? function).map (·.type)).getD default
    visit e.getAppFn
    for argument in e.getAppArgs do
      if !type.isForall || !type.bindingInfo!.isInstImplicit then visit argument
      else if let some given := argument.getAppFn.constName? then
        if env.isProjectionFn function && !env.isProjectionFn given && !isCore env given then
          modify fun seen => { seen with methods := seen.methods.push (function, given) }
      if type.isForall then type := type.bindingBody!
  | .lam _ type body _ | .forallE _ type body _ => visit type; visit body
  | .letE _ _ value body _ => visit value; visit body
  | .mdata _ inner | .proj _ _ inner => visit inner
  | _ => pure ()

/-- Those of these constants that could be unfolded, the most recently defined first. -/
private def unfoldable (names : Array Name) : MetaM (Array Name) := do
  let env ← getEnv
  let found ← names.toList.eraseDups.toArray.filterM fun name => do
    let some (.defnInfo info) := env.find? name | return false
    let plumbing := env.isProjectionFn name || (userName name).isInternalDetail || isAuxRecursor env name
      || [``Not, ``Ne, ``ite, ``dite, ``cond, ``GE.ge, ``GT.gt, ``autoParam, ``optParam].contains name
      || (info.type.getForallBody.isSort && !info.type.getForallBody.isProp)
    return !plumbing && !(← isInstance name)
  let age (name : Name) := ((env.getModuleIdxFor? name).map (·.toNat)).getD env.header.moduleNames.size
  return found.insertionSort (age · > age ·)

/-- The constants of a definition's body, which recursion moves into a helper. -/
private def inBody (env : Environment) (name : Name) : Array Name :=
  #[name, name ++ `_f, name ++ `_unary].flatMap fun part =>
    ((env.find? part).bind (·.value?)).map (·.getUsedConstants) |>.getD #[]

/-- What `do` notation stands for in the monads whose instances are among these constants. -/
private def monadic (env : Environment) (constants : Array Name) : Array Name :=
  let parts := constants.toList.eraseDups.flatMap fun
    | `instMonadOption => [`Option.bind_eq_some_iff]
    | .str monad "instMonad" => [monad ++ `bind, monad ++ `pure].filter env.contains
    | _ => []
  if parts.isEmpty then #[] else #[``Bind.bind, ``Pure.pure] ++ parts

/-- What unfolding these definitions would bring out: the project's definitions, and those of the same module. -/
private def beneath (names : Array Name) : MetaM (Array Name) := do
  let env ← getEnv
  unfoldable <| names.flatMap fun name =>
    (inBody env name).filter fun inner =>
      !names.contains inner && (!isCore env inner || env.getModuleIdxFor? inner == env.getModuleIdxFor? name)

/-- The variables that these definitions recurse on in these terms, once for each call. -/
private def recursedOn (definitions : Array Name) (terms : Array Expr) : MetaM (Array FVarId) := do
  let places ← definitions.mapM fun name => return (name, ← getStructuralRecArgPos? name)
  let found ← IO.mkRef #[]
  for term in terms do
    term.forEach fun e => do
      if let .app call (.fvar id) := e then
        if call.getAppFn.constName?.any (places.contains ⟨·, some call.getAppNumArgs⟩) then found.modify (·.push id)
  found.get

private def simpUnfolds (name : Name) : MetaM Bool := do
  let theorems ← getSimpTheorems
  return theorems.isDeclToUnfold name || theorems.isLemma (.decl (name ++ `eq_1))

def printedName (decl : LocalDecl) : String :=
  decl.userName.toString (escape := !decl.userName.isInaccessibleUserName)

/-- The constants that a reader sees in a term, with "match" for each matcher. -/
private def symbols (e : Expr) : MetaM (List String) := do
  let env ← getEnv
  let (_, seen) ← (visit e).run {}
  return seen.names.toList.map (fun name => if isMatcherCore env name then "match" else toString (userName name)) |>.eraseDups

/-- The locals in a term, once for each place where one stands. -/
private def uses (e : Expr) : MetaM (Array String) := do
  let found ← IO.mkRef #[]
  e.forEach fun part => do
    if let .app _ (.fvar id) := part then found.modify (·.push id)
  let lctx ← getLCtx
  let places ← found.get
  let all := places ++ (collectFVars {} e).fvarIds.filter (!places.contains ·)
  return all.filterMap fun id => (lctx.find? id).map printedName

/-- One argument of each call of these functions, printed, where it holds no bound variable. -/
private def argumentsOf (functions : List (Name × Nat)) (terms : Array Expr) : MetaM (List String) := do
  let found ← IO.mkRef #[]
  for term in terms do
    term.forEach fun e => do
      if let .app call argument := e then
        if call.getAppFn.constName?.any (functions.contains ⟨·, call.getAppNumArgs⟩) && !argument.hasLooseBVars then
          found.modify (·.push argument)
  (← found.get).toList.eraseDups.take 4 |>.mapM shown

private def describeLocal (decl : LocalDecl) : MetaM Json := do
  let type ← inductiveOf decl.type
  let statement := (← instantiateMVars decl.type).cleanupAnnotations
  let conclusion := statement.getForallBody
  let premise ← if ← pure statement.isArrow <&&> isProp statement.bindingDomain! then some <$> shown statement.bindingDomain! else pure none
  return json% {
    name: $(printedName decl), type: $(← shown decl.type),
    is_proof: $(← isProp decl.type), is_instance: $((← isClass? decl.type).isSome),
    value: $(← decl.value?.mapM shown), head: $(← headOf decl.type),
    constructors: $(type.map (·.ctors.length)), recursive: $(type.any (·.isRec)),
    is_type: $(statement.isSort && !statement.isProp), symbols: $(← symbols statement), uses: $(← uses statement),
    rewrites: $(conclusion.isEq || conclusion.isAppOfArity ``Iff 2), premise: $premise,
    defines: $(statement.eq?.any fun (_, a, b) => (a.isFVar && !a.occurs b) || (b.isFVar && !b.occurs a)) }

/-- Printed locals, by a hash of each with those before it. Most tactics leave most locals as they were. -/
abbrev Printed := IO.Ref (Std.HashMap UInt64 Json)

private def describeLocals (printed : Printed) (decls : Array LocalDecl) : MetaM (Array Json) := do
  let mut key : UInt64 := 0
  let mut described := #[]
  for decl in decls do
    key := mixHash key (hash (decl.fvarId, decl.userName, ← instantiateMVars decl.type, decl.value?))
    let json ← (← printed.get)[key]?.getDM (describeLocal decl)
    printed.modify (·.insert key json)
    described := described.push json
  return described

def describeGoal (printed : Printed) (goal : MVarId) : MetaM Json := goal.withContext do
  let env ← getEnv
  let lctx := (← getLCtx).sanitizeNames.run' { options := ← getOptions }
  let decls := lctx.decls.toArray.filterMap id |>.filter (!·.isImplementationDetail)
  let target ← instantiateMVars (← goal.getType)
  let facts ← (← decls.filterM (isProp ·.type)).mapM (instantiateMVars ·.type)
  let (_, seen) ← ((#[target] ++ facts).forM visit).run {}
  let definitions ← unfoldable seen.names
  let own := definitions.filter (!isCore env ·)
  let methods := seen.methods.map (·.1) |>.toList.eraseDups.toArray
  let hidden := methods ++ (← beneath ((if own.isEmpty then definitions.take 1 else own) ++ seen.methods.map (·.2)))
  let monad := monadic env <| (#[target] ++ facts).flatMap (·.getUsedConstants) ++ own.flatMap (inBody env)
  let predicates ← seen.names.filterM fun name => pure (!isCore env name && !isClass env name) <&&> isInductivePredicate name
  let names (constants : Array Name) := constants.filterMapM written?
  let binders ← forallTelescope target fun variables _ => variables.mapM fun x => do
    let name ← x.fvarId!.getUserName
    let usual := if ← isProof x then "h" else "x"
    return if name.hasMacroScopes then usual else name.toString
  let recursed := (← recursedOn own (#[target] ++ facts)).filterMap fun id => (lctx.find? id).map printedName
  let tag ← goal.getTag
  withLCtx lctx (← getLocalInstances) do
    return json% {
      locals: $(← describeLocals printed decls), target: $(← shown target), head: $(← headOf target),
      definitions: $(← names definitions), own: $(← names own), hidden: $(← names (hidden.take 6)),
      known_to_simp: $(← names (← definitions.filterM simpUnfolds)), predicates: $(← names predicates),
      calls: $(← names (← definitions.filterM (isRecursiveDefinition ·))), binders: $binders, monad: $(← names monad),
      annotated: $(target.isMData), recursed: $recursed, symbols: $(← symbols target), uses: $(← uses target),
      conditions: $(← argumentsOf [(``ite, 1), (``dite, 1)] #[target]), switches: $(← argumentsOf [(``cond, 1)] #[target]),
      actions: $(← argumentsOf [(``Bind.bind, 4), (``Option.bind, 2), (``Except.bind, 3)] (#[target] ++ facts.reverse)),
      case: $(if tag.isAnonymous then none else some tag.eraseMacroScopes.toString) }

end Wayfinder
