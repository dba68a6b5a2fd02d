/-!
States a module's theorems about copies of the definitions that they use, so that no lemma of the library applies.
`library.py` puts the imports above this text, and a call of `report` below it.
-/
open Lean Meta

namespace Copies

/-- Indexing and its bounds are stated with these, so a copy would not fit. -/
def shared : List Name := [``List.length, ``List.get, ``Array.size, ``Nat.add, ``Nat.sub, ``Nat.mul, ``Nat.pow]

/-- The equation `∀ xs, f xs = body`. -/
def unfolding? (name : Name) : MetaM (Option Expr) := do
  let env ← getEnv
  unless (env.find? name).any (· matches .defnInfo _) do return none
  if shared.contains name || name.isInternal || env.isProjectionFn name || isMatcherCore env name then return none
  if isAuxRecursor env name || (← isInstance name) || (← isReducible name) then return none
  let some equation ← tryCatch (getUnfoldEqnFor? name (nonRec := true)) fun _ => pure none | return none
  return (← getConstInfo equation).type

structure Found where
  seen : NameSet := {}
  /-- Each after those that it calls. -/
  copied : Array (Name × Expr) := #[]

/-- Collects the recursive definitions behind a term, and the definitions that lead to them. -/
partial def collect (e : Expr) (depth : Nat := 0) : StateT Found MetaM Unit := do
  for name in e.getUsedConstants do
    if depth > 4 || (← get).seen.contains name then continue
    modify fun found => { found with seen := found.seen.insert name }
    let some equation ← unfolding? name | continue
    collect equation (depth + 1)
    let leads := (← get).copied.any (equation.getUsedConstants.contains ·.1)
    if leads || (← isRecursiveDefinition name) then
      modify fun found => { found with copied := found.copied.push (name, equation) }

/-- With a name that can be written for each bound variable. -/
partial def writable (e : Expr) (depth : Nat := 0) : Expr :=
  let named (name : Name) := if name.hasMacroScopes then .mkSimple s!"v{depth}" else name
  match e with
  | .lam name type body info => .lam (named name) (writable type depth) (writable body (depth + 1)) info
  | .forallE name type body info => .forallE (named name) (writable type depth) (writable body (depth + 1)) info
  | .app function argument => .app (writable function depth) (writable argument depth)
  | .mdata _ inner => writable inner depth
  | _ => e

def printed (e : Expr) : MetaM String := do
  let options (all : Options) := pp.funBinderTypes.set (pp.deepTerms.set (pp.proofs.set all true) true) true
    |> (pp.fieldNotation.set · false)  -- A pattern cannot be written `n.succ`.
  return (← withOptions options (ppExpr (writable e))).pretty (width := 100000)

/-- Whether its proof cites a lemma about these definitions, other than an equation that unfolds them. -/
def hasHelper (theorem' : TheoremVal) (definitions : Array Name) : MetaM Bool :=
  theorem'.value.getUsedConstants.anyM fun name => do
    let .thmInfo helper ← getConstInfo name | return false
    if isReservedName (← getEnv) name || (← isRflTheorem name) || name.isInternal then return false
    return helper.type.getUsedConstants.any definitions.contains

def problem? (theorem' : TheoremVal) : MetaM (Option Json) := do
  let copied := (← (collect theorem'.type).run {}).2.copied
  unless copied.size ≤ 6 && (← hasHelper theorem' (copied.map (·.1))) do return none
  withoutModifyingEnv do
    let copy (name : Name) := (copied.findIdx? (·.1 == name)).map fun at' => Name.mkSimple s!"f{at'}"
    let renamed (e : Expr) := e.replace fun | .const name levels => (copy name).map (.const · levels) | _ => none
    let mut definitions := #[]
    for (name, equation) in copied do
      let (info, new) := (← getConstInfo name, (copy name).get!)
      addDecl (.axiomDecl { name := new, levelParams := info.levelParams, type := renamed info.type, isUnsafe := false })
      let value ← forallTelescope equation fun parameters sides => mkLambdaFVars parameters sides.appArg!
      let body := (← printed (renamed value)).replace "\n" "\n  "
      definitions := definitions.push s!"def {new} : {← printed (renamed info.type)} :=\n  {body}\n"
    unless ← isTypeCorrect (renamed theorem'.type) do return none
    return json% {name: $(toString theorem'.name), definitions: $definitions, statement: $(← printed (renamed theorem'.type))}

/-- One message for each theorem that its author wrote, and whose proof needs a lemma about a recursive definition. -/
def report (module : Name) : MetaM Unit := do
  let env ← getEnv
  let some index := env.getModuleIdx? module | return
  for name in env.header.moduleData[index.toNat]!.constNames do
    let some (.thmInfo info) := env.find? name | continue
    if name.isInternal || Linter.isDeprecated env name || (← findDeclarationRanges? name).isNone then continue
    if let some problem ← tryCatchRuntimeEx (problem? info) fun _ => pure none then logInfo problem.compress

end Copies
