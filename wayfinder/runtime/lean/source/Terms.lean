import Code
/-!
Gives goals to lemma discovery as first-order terms, and prints the claims that it builds from them.

A symbol is a constant with its types and instances filled in, as a function of the other arguments. A term is a list:
`["var", name, sort]`; `["all" | "any" | "fun", name, sort, body]`; or a connective's name or a symbol's key, followed
by the arguments. `["proof", p]` stands for a proof of `p`.
-/
open Lean Meta

namespace Wayfinder.Terms
open Code (node)

/-- Types and instances are the same in all the goals of a hole. Every other local is a variable. -/
def isParameter (x : Expr) : MetaM Bool := do
  let type ← inferType x
  (Option.isSome <$> isClass? type) <||> (isTypeFormerType type <&&> not <$> isPropFormerType type)

/-- Whether it is from this file, or from another of its library. -/
private def isNearby (env : Environment) (name : Name) : Bool :=
  env.contains name && !isCore env name &&
    (env.getModuleIdxFor? name).all fun index => (moduleName env index).getRoot == env.mainModule.getRoot

private def variablesOf (e : Expr) : MetaM (Array Expr) := do
  let (_, found) ← e.collectFVars.run {}
  let all ← sortFVarIds (← found.addDependencies).fvarIds
  (all.map Expr.fvar).filterM (not <$> isParameter ·)

private def isClosed (e : Expr) : MetaM Bool := do
  if e.hasFVar then (collectFVars {} e).fvarIds.allM (isParameter <| .fvar ·) else return true

private def closedSort (type : Expr) : TableM String := do
  let type ← Core.betaReduce (← instantiateMVars type)
  unless ← isClosed type do throwError "the type {type} depends on a variable"
  sortOf type

/-- The term with stand-ins for the hole's types and instances. -/
private def concrete (e : Expr) : MetaM Expr := do
  let (_, found) ← e.collectFVars.run {}
  let parameters ← sortFVarIds (← found.addDependencies).fvarIds
  parameters.foldlM (init := atLowestLevels (← mkLambdaFVars (parameters.map .fvar) e)) fun function _ => do
    let type := function.bindingDomain!
    let some standIn ← standIn? type <|> synthInstance? type | throwError "no stand-in for {type}"
    return function.bindingBody!.instantiate1 standIn

/-- For notation such as `a + b` whose instance is the project's: the equation with the function behind it. -/
private def behind? (parameters : Array Expr) (body : Expr) : MetaM (Option Expr) := do
  let mut opened := body
  while let some next ← unfoldProjInst? opened do opened := next.headBeta
  let some name := opened.getAppFn.constName? | return none
  unless opened != body && isNearby (← getEnv) name && ((← getConstInfo name) matches .defnInfo _) do return none
  mkForallFVars parameters (← mkEq body opened)

private def symbol (function : Expr) (arity : Nat) (isWhole := false) : TableM String := do
  let head := (← lambdaBoundedTelescope function arity fun _ body => pure body.getAppFn).constName?.getD .anonymous
  register (toString (userName head)) function do
    check function
    lambdaBoundedTelescope function arity fun parameters body => do
      let env ← getEnv
      let sorts ← parameters.mapM fun x => do if ← isProof x then return none else some <$> closedSort (← inferType x)
      let place (index : Nat) := body.getAppArgs[index]?.bind parameters.idxOf?
      let plain := body.getAppArgs.all fun argument => parameters.contains argument || !argument.hasAnyFVar (parameters.contains <| .fvar ·)
      let isDefinition := plain && (env.find? head).any (· matches .defnInfo _) && !env.isProjectionFn head
        && !isMatcherCore env head && !isAuxRecursor env head
      let code ← tryCatch (do Code.code (← concrete function)) fun _ => pure (node "stuck")
      return json% {
        symbol: $(if isWhole then "term" else if isMatcherCore env head then "match" else toString (userName head)),
        written: $(← (if env.contains head then written? head else pure none)),
        names: $(← parameters.mapM fun x => return (← x.fvarId!.getUserName).eraseMacroScopes.toString),
        parameters: $sorts, result: $(← closedSort (← inferType body)), code: $code,
        own: $(env.contains head && !isCore env head), is_nearby: $(isNearby env head),
        behind: $(← (← behind? parameters body).mapM fun equation =>
          return (← withOptions (pp.funBinderTypes.set · true) (ppExpr equation)).pretty (width := 100000)),
        is_definition: $isDefinition,
        is_constructor: $((plain && (env.find? head).any (· matches .ctorInfo _)) || (body.nat?.isSome)), number: $(body.nat?), is_predicate: $(← isInductivePredicate head),
        is_recursive: $(← pure isDefinition <&&> isRecursiveDefinition head),
        recurses_on: $((← getStructuralRecArgPos? head).bind place) }

/-- The function of the arguments that vary, with those arguments. -/
private partial def abstracted (function : Expr) (rest : List Expr) (locals varying : Array Expr) : MetaM (Expr × Array Expr) := do
  let argument :: rest := rest | return (← mkLambdaFVars locals function, varying)
  let .forallE name type _ info ← whnfD (← inferType function) | throwError "not a function"
  let isFixed ← pure (!info.isExplicit || argument.isRawNatLit) <&&> not <$> isProp type <||> isErasedType type <&&> not <$> isProp type
  if ← pure isFixed <&&> isClosed argument then abstracted (function.app argument) rest locals varying else
    withLocalDeclD name type.headBeta.cleanupAnnotations fun x => abstracted (function.app x) rest (locals.push x) (varying.push argument)

mutual

partial def bound (tag : String) (type : Expr) (body : Expr → Expr) : TableM Json := do
  let depth := (← getLCtx).foldl (fun count decl => count + (decl.userName.getRoot == `opened).toNat) 0
  withLocalDeclD (.num `opened depth) type fun x =>
    return node tag #[toJson s!"opened.{depth}", toJson (← closedSort type), ← term (body x)]

partial def under (proposition : Expr) (body : Expr → Expr) : TableM Json := withLocalDeclD `h proposition (term <| body ·)

partial def connective? (e : Expr) : TableM (Option Json) := do
  let of (tag : String) (parts : Array Expr) := return some (node tag (← parts.mapM term))
  match_expr e with
  | Nat.zero => term (mkNatLit 0)
  | Nat.succ n => term (mkNatAdd n (mkNatLit 1))
  | GE.ge _ _ a b => term (← mkLE b a)
  | GT.gt _ _ a b => term (← mkLT b a)
  | True => of "true" #[]
  | False => of "false" #[]
  | And a b => of "and" #[a, b]
  | Or a b => of "or" #[a, b]
  | Iff a b => of "equal" #[a, b]
  | Eq _ a b => of "equal" #[a, b]
  | Ne _ a b => of "not" #[← mkEq a b]
  | Not a => of "not" #[a]
  | Decidable.decide a _ => of "decide" #[a]
  | ite _ a _ b c => of "if" #[a, b, c]
  | dite _ a _ b c => return node "if" #[← term a, ← under a b.app, ← under (mkNot a) c.app]
  | Exists type predicate =>
    if ← isProp type then return node "and" #[← term type, ← under type predicate.app] else bound "any" type predicate.app
  | _ => return none

partial def term (e : Expr) : TableM Json := withIncRecDepth do
  let e := e.headBeta.cleanupAnnotations
  if ← isProof e then return node "proof" #[← term (← inferType e)]
  match e with
  | .fvar id =>
    if let some value ← id.getValue? then term value else
      return node "var" #[toJson (printedName (← id.getDecl)), toJson (← closedSort (← inferType e))]
  | .letE _ _ value body _ => term (body.instantiate1 value)
  | .lam _ type body _ => tryCatch (bound "fun" type body.instantiate1) fun _ => whole e
  | .forallE _ type body _ =>
    if ← isProp type then return node "implies" #[← term type, ← under type body.instantiate1]
    tryCatch (bound "all" type body.instantiate1) fun _ => whole e
  | .proj name index inner => term (← mkProjection inner (getStructureFields (← getEnv) name)[index]!)
  | _ => tryCatch (application e) fun _ => whole e

partial def application (e : Expr) : TableM Json := do
  if let some found ← connective? e then return found
  if !e.getAppFn.isConst && e.isApp then return node "apply" #[← term e.appFn!, ← term e.appArg!]
  let (function, varying) ← abstracted e.getAppFn e.getAppArgs.toList #[] #[]
  return node (← symbol function varying.size) (← varying.mapM term)

/-- What has no first-order form is one symbol, applied to its variables. -/
partial def whole (e : Expr) : TableM Json := do
  let e ← zetaReduce e
  let variables ← variablesOf e
  return node (← symbol (← mkLambdaFVars variables e) variables.size (isWhole := true)) (← variables.mapM term)

end

/-- A goal's variables, hypotheses and target. A part that has no term is null. Its first `outer` locals are left out. -/
def sequent (goal : MVarId) (outer : Nat) : TableM Json := goal.withContext do
  let lctx := (← getLCtx).sanitizeNames.run' { options := ← getOptions }
  withLCtx lctx (← getLocalInstances) do
    let attempt (e : Expr) : TableM Json := tryCatch (do term (← instantiateMVars e)) fun _ => pure .null
    let mut (variables, facts) := (#[], #[])
    for decl in (lctx.decls.toArray.filterMap id |>.filter (!·.isImplementationDetail)).extract outer do
      if ← isParameter decl.toExpr then continue
      if ← isProp decl.type then facts := facts.push (printedName decl, ← attempt decl.type)
      else unless decl.isLet do variables := variables.push (← attempt decl.toExpr)
    return json% {variables: $variables, facts: $facts, target: $(← attempt (← goal.getType))}

private def entry (key : String) : TableM Expr := do
  let some found := (← (← read).get).entries[key]? | throwError "unknown key {key}"
  return found

/-- A symbol's defining equations or, for an inductive predicate, the statements of its constructors; null where one has no term. -/
def equations (key : String) : TableM (Array Json) := do
  lambdaTelescope (← entry key) fun parameters call => do
    let .const name _ := call.getAppFn | return #[]
    if let some equation ← behind? parameters call then return #[← term equation]
    let names ← if ← isInductivePredicate name then pure (← getConstInfoInduct name).ctors.toArray
      else pure ((← getEqnsFor? name).getD #[])
    let statement (name : Name) : TableM Json := (tryCatch · fun _ => pure .null) do
      let (unknowns, _, statement) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
      let left := (statement.eq?.map (·.2.1)).getD statement
      for (ours, theirs) in call.getAppArgs.zip left.getAppArgs do
        unless parameters.contains ours do guard (← isDefEq ours theirs)
      let open' ← unknowns.filterM (not <$> ·.mvarId!.isAssigned)
      term (← instantiateMVars (← mkForallFVars open' statement (binderInfoForMVars := .default)))
    names.mapM statement

/-- The reverse of `term`. A proof that no hypothesis gives is left as `sorry`, which notation such as `a[i]` hides. -/
partial def expression (json : Json) : TableM Expr := do
  let parts ← ofExcept json.getArr?
  let text (index : Nat) : TableM String := ofExcept parts[index]!.getStr?
  let part (index : Nat) := expression parts[index]!
  let binding (bind : Array Expr → Expr → MetaM Expr) := do
    withLocalDeclD (.mkSimple (← text 1)) (← entry (← text 2)) fun x => do bind #[x] (← part 3)
  let assuming (proposition : Expr) (index : Nat) := withLocalDeclD `h proposition fun h => do mkLambdaFVars #[h] (← part index)
  match ← text 0 with
  | "var" => return (← getLocalDeclFromUserName (.mkSimple (← text 1))).toExpr
  | "all" => binding (mkForallFVars · ·)
  | "fun" => binding (mkLambdaFVars · ·)
  | "any" => mkAppM ``Exists #[← binding (mkLambdaFVars · ·)]
  | "true" => return mkConst ``True
  | "false" => return mkConst ``False
  | "not" => return mkNot (← part 1)
  | "or" => return mkOr (← part 1) (← part 2)
  | "decide" => mkDecide (← part 1)
  | "apply" => return .app (← part 1) (← part 2)
  | "equal" => let left ← part 1; if ← isProp left then return mkIff left (← part 2) else mkEq left (← part 2)
  | "implies" => withLocalDeclD `h (← part 1) fun h => do mkForallFVars #[h] (← part 2)
  | "and" =>
    let second ← assuming (← part 1) 2
    if second.bindingBody!.hasLooseBVars then mkAppM ``Exists #[second] else return mkAnd second.bindingDomain! second.bindingBody!
  | "if" =>
    let condition ← part 1
    let branches := #[← assuming condition 2, ← assuming (mkNot condition) 3]
    if branches.any (·.bindingBody!.hasLooseBVars) then mkAppM ``dite (#[condition] ++ branches)
    else mkAppM ``ite (#[condition] ++ branches.map (·.bindingBody!))
  | "proof" =>
    let proposition ← part 1
    ((← findLocalDeclWithType? proposition).map Expr.fvar).getDM (mkSorry proposition false)
  | key => return (← entry key).beta (← (parts.extract 1).mapM expression)

/-- A claim as it can be written after `have`. With `typed`, it has the type ascriptions that make it read back. -/
def printed (claim : Json) (typed : Bool) : TableM String := do
  let options (all : Options) := pp.proofs.set (pp.funBinderTypes.set (pp.deepTerms.set all true) true) true
    |> (pp.coercions.types.set · true) |> (pp.numericTypes.set · typed) |> (pp.analyze.set · typed)
  return (← withOptions options do ppExpr (← expression claim)).pretty (width := 100000)

/-- The term for a library function at these argument sorts, such as `List.take` at `Nat` and `List Int`. -/
def instance' (name : String) (sorts : List String) (locals : Array Expr := #[]) : TableM Json := do
  match sorts with
  | sort :: rest => withLocalDeclD (.num `x locals.size) (← entry sort) fun x => instance' name rest (locals.push x)
  | [] =>
    let .ok function := Parser.runParserCategory (← getEnv) `term name | throwError "{name} does not parse"
    let applied ← Elab.Term.TermElabM.run' <| Elab.Term.withoutErrToSorry do
      let arguments ← locals.mapM (Elab.Term.exprToSyntax ·)
      Elab.Term.elabTermAndSynthesize (← `(($(⟨function⟩)) $arguments*)) none
    let applied ← instantiateMVars applied
    guard !applied.hasMVar
    term applied

end Wayfinder.Terms
