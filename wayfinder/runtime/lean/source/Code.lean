import Goals
import Meaning
import Sorts
/-!
Turns terms into code for the tests, which `lemmas/compiler.py` runs. Types and proofs are erased. A proposition becomes
a Boolean, and its quantifiers range over small values. Code is a tagged list:

| Tag | Parts |
|---|---|
| `var`, `number`, `string` | a name or a literal |
| `erased`, `stuck` | none; `stuck` has no value |
| `fun`, `let` | a variable, for `let` its value, and the body |
| `call`, `apply` | a constant's name with all its arguments, or code for a function with some |
| `make` | the type's name, the constructor's index, the fields |
| `cases` | the type's name, the value, and for each constructor its fields' variables and the body |
| `equal`, `and`, `or`, `not` | operands |
| `all`, `any` | a variable, its sort, the body |
-/
open Lean Meta

namespace Wayfinder.Code

def node (tag : String) (parts : Array Json := #[]) : Json := .arr (#[toJson tag] ++ parts)

def variable' (e : Expr) : Json := toJson (toString e.fvarId!.name)

private def truth (value : Bool) : Json := node "make" #["Bool", toJson value.toNat]

private def implies (premise conclusion : Json) : Json := node "or" #[node "not" #[premise], conclusion]

/-- What the proof fields of a structure say of a variable: the bound of a `Fin n`, the property of a subtype. -/
def guards (x : Expr) : MetaM (Array Expr) := do
  let name := (← whnfD (← inferType x)).getAppFn.constName?.getD .anonymous
  unless isStructure (← getEnv) name && name != ``String && name != ``Char do return #[]
  (getStructureFields (← getEnv) name).filterMapM fun field => do
    let type ← inferType (← mkProjection x field)
    return if ← isProp type then some type else none

/-- Definitions that must be opened where they are used: they take a motive, or do not evaluate all their arguments. -/
private def isOpened (env : Environment) (name : Name) : Bool :=
  isAuxRecursor env name || isNoConfusion env name || isMatcherCore env name || Compiler.hasMacroInlineAttribute env name
    || (name.isStr && name.getString!.startsWith "_sparseCasesOn") || [``Eq.ndrec, ``GE.ge, ``GT.gt, ``Ne, ``id].contains name

mutual

/-- With `predicates`, a proposition or a predicate has code too. Elsewhere it is a motive or an index, and is erased. -/
partial def argument (predicates : Bool) (e : Expr) : TableM Json := do
  let type ← inferType e
  if ← isProp type then return node "erased"
  unless ← isTypeFormerType type do return ← code e
  if predicates && (← isPropFormerType type) then code e else return node "erased"

partial def quantified (tag : String) (x body : Expr) : TableM Json := do
  let guarded ← (← guards x).foldrM (init := ← code body) fun guard rest => do
    let guard ← code guard
    return if tag == "all" then implies guard rest else node "and" #[guard, rest]
  return node tag #[variable' x, toJson (← sortOf (← inferType x)), guarded]

partial def code (e : Expr) : TableM Json := withIncRecDepth do
  match e.headBeta with
  | .mdata _ inner => code inner
  | .fvar _ => return node "var" #[variable' e.headBeta]
  | .lit (.natVal number) => return node "number" #[toJson number]
  | .lit (.strVal text) => return node "string" #[toJson text]
  | .lam name type body info => withLocalDecl name info type fun x =>
    return node "fun" #[variable' x, ← argument true (body.instantiate1 x)]
  | .letE name type value body _ =>
    if ← isErased value then code (body.instantiate1 value) else withLetDecl name type value fun x =>
      return node "let" #[variable' x, ← code value, ← code (body.instantiate1 x)]
  | .forallE name type body info => withLocalDecl name info type fun x => do
    if ← isProp type then return node "let" #[variable' x, node "erased", implies (← code type) (← code (body.instantiate1 x))]
    quantified "all" x (body.instantiate1 x)
  | .proj name index whole => field name index (← code whole)
  | e@(.app ..) | e@(.const ..) =>
    if let .const name _ := e.getAppFn then constant e name e.getAppArgs else applied (← code e.getAppFn) e.getAppArgs
  | _ => return node "stuck"

partial def applied (function : Json) (arguments : Array Expr) : TableM Json := do
  if arguments.isEmpty then return function else return node "apply" (#[function] ++ (← arguments.mapM (argument true)))

partial def field (name : Name) (index : Nat) (whole : Json) : TableM Json := do
  let info ← getConstInfoInduct name
  if (← onlyField? info).isSome then return whole
  let names := (Array.range (← getConstInfoCtor info.ctors.head!).numFields).map fun at' => toJson s!"field{at'}"
  return node "cases" #[toJson name, whole, .arr #[.arr names, node "var" #[names[index]!]]]

partial def connective? (e : Expr) : TableM (Option Json) := do
  let both (tag : String) (a b : Expr) := return some (node tag #[← code a, ← code b])
  match_expr e with
  | True => return truth true
  | False => return truth false
  | And a b => both "and" a b
  | Or a b => both "or" a b
  | Iff a b => both "equal" a b
  | Not a => return node "not" #[← code a]
  | Classical.propDecidable a => code a
  | Eq type a b =>
    let type ← whnfD type
    if type.isAppOf ``Quot then return some (node "stuck")
    unless type.isForall do return ← both "equal" a b
    withLocalDeclD `x type.bindingDomain! fun x => do quantified "all" x (← mkEq (a.app x) (b.app x))
  | Exists type predicate => withLocalDeclD `x type fun x => do
    unless ← isProp type do return ← quantified "any" x (predicate.app x)
    return node "let" #[variable' x, node "erased", node "and" #[← code type, ← code (predicate.app x)]]
  | _ => return none

partial def constant (e : Expr) (name : Name) (arguments : Array Expr) : TableM Json := do
  let (env, info) := (← getEnv, ← getConstInfo name)
  if name == ``sorryAx then return node "stuck"
  if let some found ← connective? e then return found
  if let some unfolded ← unfoldProjInst? e then return ← code unfolded
  let arity := info.type.getNumHeadForalls
  if arguments.size < arity then return ← code (← etaExpand e)
  let isProposition ← isProp e
  if (isOpened env name || (← getProjectionFnInfo? name).isSome) && info.hasValue then
    return ← code ((← instantiateValueLevelParams info e.getAppFn.constLevels!).beta arguments)
  match info with
  | .recInfo recursor => cases e recursor arguments
  | .ctorInfo constructor =>
    let fields := arguments.extract constructor.numParams
    if let some index ← onlyField? (← getConstInfoInduct constructor.induct) then return ← argument true fields[index]!
    return node "make" (#[toJson constructor.induct, toJson constructor.cidx] ++ (← fields.mapM (argument true)))
  | _ =>
    -- Lean's own predicates come with fast decisions. The project's may rest on a hole, so they are read as defined.
    if isProposition && isCore env name && ![``List.Mem, ``Array.Mem, ``Nat.le, ``Nat.lt].contains name then
      if let some decision ← synthInstance? (mkApp (mkConst ``Decidable) e) then return ← code decision
    let given ← (arguments.extract 0 arity).mapM (argument (isProposition || !isCore env name))
    applied (node "call" (#[toJson (toString name)] ++ given)) (arguments.extract arity)

/-- A recursor whose cases use no induction hypothesis, as in `casesOn`. -/
partial def cases (e : Expr) (recursor : RecursorVal) (arguments : Array Expr) : TableM Json := do
  let (major, more) := (arguments[recursor.getMajorIdx]!, arguments.extract (recursor.getMajorIdx + 1))
  let type ← whnfD (← inferType major)
  let info ← getConstInfoInduct type.getAppFn.constName!
  let arms ← recursor.rules.toArray.mapM fun rule => do
    let body := (rule.rhs.instantiateLevelParams recursor.levelParams e.getAppFn.constLevels!).beta
      (arguments.extract 0 recursor.getFirstIndexIdx)
    lambdaBoundedTelescope body rule.nfields fun fields body => return (fields.map variable', ← code (body.beta more))
  if ← isProp type then
    let #[(fields, body)] := arms | return node "stuck"
    return fields.foldr (node "let" #[·, node "erased", ·]) body
  if let (some index, #[(fields, body)]) := (← onlyField? info, arms) then
    return node "let" #[fields[index]!, ← code major, body]
  return node "cases" (#[toJson info.name, ← code major] ++ arms.map toJson)

end

/-- An inductive predicate holds if some constructor's premises do, with its conclusion equal to the arguments. -/
private def rules (info : InductiveVal) (parameters : Array Expr) : TableM Json :=
  info.ctors.foldrM (init := truth false) fun constructor others => do
    let type ← instantiateForall (← getConstInfo constructor).type (parameters.extract 0 info.numParams)
    forallTelescope type fun fields conclusion => do
      let pairs := (conclusion.getAppArgs.zip parameters).extract info.numParams
      let equations ← pairs.mapM fun (pattern, given) => return node "equal" #[← argument true pattern, ← argument true given]
      let premises ← fields.filterMapM fun x => do if ← isProof x then some <$> code (← inferType x) else return none
      let body := (equations ++ premises).foldr (node "and" #[·, ·]) (truth true)
      let rule ← fields.foldrM (init := body) fun x body => do
        if ← isErased x then return body else return node "any" #[variable' x, toJson (← sortOf (← inferType x)), body]
      return node "or" #[rule, others]

/-- A constant's parameters and body. -/
def definition (name : Name) : TableM Json := do
  let env ← getEnv
  -- An unsafe implementation reads memory, but a partial one is the only form of some loops that can be run.
  let source := ((Compiler.getImplementedBy? env name).filter fun other => (env.find? other).any (!·.isUnsafe)).getD name
  let info ← getConstInfo source
  let isSealed := info matches .opaqueInfo _ && !env.contains (source ++ `_unsafe_rec)
  forallTelescope info.type fun parameters _ => do
    let body ← match info, writtenValue? env source with
      | .inductInfo predicate, _ => rules predicate parameters
      | _, some value => if isSealed then pure (node "stuck") else argument true (value.beta parameters)
      | _, none => pure (node "stuck")
    return json% {parameters: $(parameters.map variable'), body: $body, own: $(!isCore env name)}

end Wayfinder.Code
