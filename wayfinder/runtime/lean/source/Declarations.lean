import Features

/-! What the proof network records of a declaration: its anchors, and the premises of its proof. -/

open Lean

namespace Wayfinder.Declarations

/-- Whether a user might write this name in a proof. -/
def isOffered (env : Environment) (name : Name) : Bool :=
  let written := userName name
  !written.isInternalDetail && !Linter.isDeprecated env name && written.getRoot != `Lean
    && !isAuxRecursor env name && !isNoConfusion env name && (env.find? name).all (!·.isUnsafe)

/-- Logic that holds any proof together, and says nothing of this one. -/
def isGlue (name : Name) : Bool :=
  [``Eq, ``HEq, ``Iff, ``And, ``Or, ``Exists, ``Ne, ``True, ``False].contains name.getPrefix
    || [``rfl, ``trivial, ``congr, ``congrArg, ``congrFun, ``funext, ``propext, ``absurd].contains name

/-- Modules whose lemmas `simp` and `omega` put in nearly every proof. They count only where the author names them. -/
def isMachinery (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).any fun index =>
    let module := moduleName env index
    [`Init.Prelude, `Init.Core, `Init.SimpLemmas].contains module || module.components.any fun part =>
      [`Linear, `Omega, `Grind, `Tactic].contains part

def lastPart : Name → String
  | .str _ part => part
  | _ => ""

def isTheorem (env : Environment) (name : Name) : Bool :=
  (env.findConstVal? name).any (Features.isProposition env [] ·.type)

def isDefinition (env : Environment) (name : Name) : Bool :=
  !isTheorem env name && (env.findAsync? name).any (·.kind matches .defn)

/-- The theorems in a proof term and the definitions that it unfolds, seen through generated helpers. -/
partial def usedBy (env : Environment) (proof : Expr) : StateM (NameSet × Array Name) Unit := do
  for name in proof.getUsedConstants do
    if (← get).1.contains name then continue
    modify fun (seen, found) => (seen.insert name, found)
    let last := lastPart name
    if Meta.isEqnReservedNameSuffix last || last == "eq_def" then
      let definition := userName name.getPrefix
      modify fun (seen, found) => (seen, found.push definition)
    else if ["_simp_", "_proof_", "_unary", "_mutual", "_f"].any (last.startsWith ·) then
      if let some helper := env.find? name >>= (·.value? (allowOpaque := true)) then
        unless helper.getUsedConstants.any (`Lean.Omega).isPrefixOf do usedBy env helper
    else if isTheorem env name && !last.startsWith "inst" && last != "congr_simp" then
      modify fun (seen, found) => (seen, found.push name)

structure Word where
  text : String
  /-- It stands alone in a list such as `simp`'s, or after `unfold`. -/
  listed : Bool

/-- The identifiers of a declaration's source, from where its proof starts. -/
def proofWords (source : String) : Array Word := Id.run do
  let mut words : Array Word := #[]
  let mut (word, depth, inProof, comment) := ("", 0, false, false)
  let mut (previous, mark, unfolding) := (' ', ' ', false)
  for c in (source.push '\n').toList do
    if comment then
      comment := c != '\n'
    else if isIdRest c || c == '.' then
      word := word.push c
    else
      unless word.isEmpty do
        if inProof then
          let alone := ['[', ',', '←'].contains mark && (c == ',' || c == ']')
          words := words.push { text := word, listed := unfolding || (depth > 0 && alone) }
        unfolding := (unfolding && word != "at") || ["unfold", "delta", "fun_induction", "fun_cases"].contains word
        (word, mark) := ("", 'a')
      if ['(', '[', '{', '⟨', '⦃'].contains c then depth := depth + 1
      if [')', ']', '}', '⟩', '⦄'].contains c then depth := depth - 1
      if depth == 0 && ((previous == ':' && c == '=') || (mark == '\n' && c == '|')) then inProof := true
      comment := previous == '-' && c == '-' && inProof
      if c != ' ' then
        unfolding := false
        mark := if c == '\n' && depth > 0 then mark else c
    previous := c
  return words

/-- What `word` means in the namespace of `declaration`. The namespaces that were open there are not known. -/
partial def meaning (env : Environment) (declaration : Name) (word : Name) : Option Name :=
  let name := declaration.getPrefix ++ word
  if env.contains name then some name
  else if env.contains (mkPrivateName env name) then some (mkPrivateName env name)
  else if declaration.getPrefix.isAnonymous then none
  else meaning env declaration.getPrefix word

/-- The premises that the author named, and those that only tactics brought in. -/
def premises (env : Environment) (info : ConstantInfo) (words : Array Word) : Array Name × Array Name := Id.run do
  let some proof := info.value? (allowOpaque := true) | return (#[], #[])
  let (_, _, used) := usedBy env proof |>.run ({}, #[])
  let parts := Std.HashSet.ofList (words.toList.flatMap (·.text.splitOn "."))
  let mut cited := used.filter (parts.contains <| lastPart ·)
  -- A rewrite by `rfl` leaves no trace in the term.
  for word in words do
    if word.listed && !cited.any (lastPart · == word.text) then
      if let some name := meaning env (userName info.name) word.text.toName then
        if !cited.contains name && (isTheorem env name || isDefinition env name) then cited := cited.push name
  let wanted name := name != info.name && isOffered env name && !isGlue name
  return (cited.filter wanted, used.filter fun name => !cited.contains name && wanted name && !isMachinery env name)

/-- The record of a theorem or definition that stands in `source`; none for one that Lean generated. -/
def describe (env : Environment) (source : FileMap) (name : Name) (isSimp : Bool) : Option Json := do
  guard (isOffered env name && !isGlue name)
  let ranges ← rangesOf? env name
  let info ← env.find? name
  let common := [("name", toJson (Features.spelled name)), ("line", toJson ranges.selectionRange.pos.line),
    ("simp", toJson isSimp)]
  unless isTheorem env name do
    guard (isDefinition env name && info.type.getForallBody.getAppFn.constName?.all (·.getRoot != `Lean))
    return .mkObj (("definition", toJson true) :: common ++ Features.definitionFields env info)
  let span : Range := ⟨source.ofPosition ranges.selectionRange.endPos, source.ofPosition ranges.range.endPos⟩
  let words := proofWords (span.textIn source.source)
  let (cited, used) := premises env info words
  return .mkObj <| common ++ Features.fields env info.type ++ [
    ("cited", toJson (cited.map Features.spelled)), ("used", toJson (used.map Features.spelled)),
    ("words", toJson (words.filterMap fun word => if word.listed then none else some word.text))]

end Wayfinder.Declarations
