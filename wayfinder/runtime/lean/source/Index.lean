import Declarations

/-!
Reads compiled modules for the proof network. The request is one line of JSON, a `Job`; the reply is
one line for each of its modules, in order.
-/

open Lean Wayfinder

structure Request where
  module : String
  source : Option String
  deriving FromJson

structure Job where
  requests : Array Request
  /-- Where Lake keeps compiled modules that are not on the search path. -/
  artifacts : NameMap ImportArtifacts
  deriving FromJson

/-- What the module itself marks `@[simp]`, and its instances. -/
def marked (env : Environment) (index : ModuleIdx) : NameSet × NameSet :=
  let simps := (Meta.simpExtension.ext.getModuleEntries env index).filterMap fun
    | .global (.thm lemma) => some lemma.origin.key
    | .global (.toUnfold name) | .global (.toUnfoldThms name _) => some name
    | _ => none
  let instances := (Meta.instanceExtension.ext.getModuleEntries env index).filterMap fun
    | .global entry | .scoped _ entry => entry.globalName?
  (.ofArray simps, .ofArray instances)

def readSource (path : Option String) : IO FileMap := do
  let bytes ← path.elim (pure .empty) (IO.FS.readBinFile · <|> pure .empty)
  return .ofString ((String.fromUTF8? bytes).getD "").crlfToLf

def records (env : Environment) (request : Request) : IO (Array Json) := do
  let some index := env.getModuleIdx? request.module.toName | return #[]
  let source ← readSource request.source
  let (simps, instances) := marked env index
  return env.header.moduleData[index.toNat]!.constNames.filterMap fun name =>
    if isPrivateName name || instances.contains name then none
    else Declarations.describe env source name (simps.contains name)

def main : IO Unit := do
  let job : Job ← IO.ofExcept (Json.parse (← (← IO.getStdin).getLine) >>= fromJson?)
  findLibraries
  -- Extensions stay unloaded: that is quicker, and no code of the library runs.
  let imports := job.requests.map ({ module := ·.module.toName })
  let env ← importModules imports {} (level := .private) (leakEnv := true) (arts := job.artifacts)
  let output ← IO.getStdout
  for request in job.requests do
    output.putStrLn (toJson (← records env request)).compress
    output.flush
