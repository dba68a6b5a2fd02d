import Declarations
import Fits
import Renames

/-!
What premise selection and repair ask of Lean at a goal. Names travel as a user would spell them in full.

| Question | Arguments | Answer |
|---|---|---|
| `anchors` | | the goal's anchors |
| `above` | | the names declared in this file so far |
| `describe` | `names` | their records for the network |
| `fit` | `names`, `unify` | each one's shortest spelling and how it unifies; null if it cannot be used here |
| `known` | `names`, as written | those that resolve |
| `statements` | `names` | their printed statements |
| `successors` | `names` | for each that is deprecated, the name to use; else null |
| `namesakes` | `names`, the words of one name | names with much the same words |
-/

open Lean Meta

namespace Wayfinder.Questions

def lookUp (env : Environment) (spelled : String) : Option Name :=
  [spelled.toName, mkPrivateName env spelled.toName].find? env.contains

def isSimp (name : Name) : MetaM Bool := do
  let set ← getSimpTheorems
  return (set.isLemma (.decl name) || set.isLemma (.decl name false) || set.isDeclToUnfold name)
    && !set.erased.contains (.decl name)

def anchors (goal : MVarId) : MetaM Json := do
  let context ← instantiateLCtxMVars (← getLCtx)
  let locals := context.foldl (init := #[]) fun all entry =>
    if entry.isImplementationDetail then all else all.push entry.toExpr
  let closed := context.mkForall locals (← instantiateMVars (← goal.getType))
  return .mkObj (Features.fields (← getEnv) closed)

def above : MetaM Json := do
  let env ← getEnv
  let names ← declaredHere env
  return toJson ((names.filter (Declarations.isOffered env)).map Features.spelled)

def describe (name : Name) : MetaM (Option Json) := do
  -- Lean makes up an instance's name, and may put the module's in it.
  if ← isInstance name then return none
  return Declarations.describe ((← getEnv).setExporting false) (← getFileMap) name (← isSimp name)

def fit (sites : Option Fits.Sites) (name : Name) : MetaM (Option Json) := do
  let env ← getEnv
  unless Declarations.isOffered env name do return none
  let some short ← shortestName? name | return none
  let isToken word := ((Parser.getTokenTable env).find? word).isSome
  let found ← match sites with
    | some sites => if Declarations.isTheorem env name then Fits.fit sites name else pure {}
    | none => pure {}
  return some <| (toJson found).mergeObj <|
    .mkObj [("name", short.toStringWithToken true isToken), ("simp", ← isSimp name)]

def resolves (written : String) : MetaM Bool := do
  if let some (.fvar id, _) ← resolveLocalName written.toName then return !(← id.getDecl).isAuxDecl
  return (← meanings written.toName).any (·.2.isEmpty)

def statement (name : Name) : MetaM (Option Json) := do
  let type := (← getConstVal name).type
  return some (toString (← withLCtx {} #[] (ppExpr type)))

end Questions

open Questions in
def answer (goal : MVarId) (question : String) (arguments : Json) : MetaM Json := goal.withContext do
  let names := (arguments.getObjValAs? (Array String) "names").toOption.getD #[]
  let each (reply : Name → MetaM (Option Json)) : MetaM Json := do
    let env ← getEnv
    return toJson (← names.mapM fun spelled => (lookUp env spelled).bindM reply)
  match question with
  | "anchors" => anchors goal
  | "above" => above
  | "describe" => each describe
  | "known" => return toJson (← names.filterM resolves)
  | "statements" => each statement
  | "successors" => each fun name => return (Renames.successor (← getEnv) name).map (toJson <| Features.spelled ·)
  | "namesakes" => return toJson ((Renames.namesakes (← getEnv) names 2000).map Features.spelled)
  | "fit" =>
    if arguments.getObjValD "unify" == false then each (fit none) else
    forallTelescope (← instantiateMVars (← goal.getType)).cleanupAnnotations fun _ target => do
      each (fit (← Fits.sitesOf target.cleanupAnnotations))
  | _ => throwError "unknown question: {question}"

end Wayfinder
