import Lean
/-!
Every use of a part of Lean that has shifted between releases. Each takes the first of its forms that elaborates, so
nothing here looks at a version. The release in a comment is the first that has the form above it.
-/
open Lean Elab

namespace Wayfinder

def userName (name : Name) : Name := (privateToUserName? name).getD name

abbrev Range : Type := by first
  | exact Syntax.Range -- 4.26
  | exact String.Range

def Range.textIn (range : Range) (text : String) : String := by first
  | exact String.Pos.Raw.extract text range.start range.stop -- 4.25
  | exact String.extract text range.start range.stop

/-- Ends the process at once, whatever its other threads are doing. -/
def quit : IO Unit := by first
  | exact IO.Process.forceExit 0 -- 4.25
  | exact IO.Process.exit 0

/-- The file that starts this program in Lean's interpreter, if that is how it runs. -/
def launcher? : IO (Option System.FilePath) := return (← IO.getEnv "WAYFINDER_LAUNCHER").map (⟨·⟩)

/-- The interpreter found our own modules beside the launcher. They must not hide the user's. -/
def findLibraries : IO Unit := do
  initSearchPath (← findSysroot)
  let ours := (← launcher?).bind (·.parent)
  searchPathRef.modify (·.filter (some · != ours))

def importWith (setup : ModuleSetup) (header : HeaderSyntax) (options : Options) (messages : MessageLog)
    (input : Parser.InputContext) : IO (Environment × MessageLog) := by
  let imports := setup.imports?.getD header.imports
  let isModule := setup.isModule || header.isModule
  first
  | exact processHeaderCore header.startPos imports isModule options messages input 1024 setup.plugins (leakEnv := true)
      (mainModule := setup.name) (arts := setup.importArts) (package? := setup.package?) -- 4.27
  | exact processHeaderCore header.startPos imports isModule options messages input 1024 setup.plugins (leakEnv := true)
      (mainModule := setup.name) (arts := setup.importArts)

/-- Only the linters of a whole module read the `earlier` commands. -/
def elaborateCommand (command : Syntax) (earlier : Array Syntax) : Command.CommandElabM Unit := by first
  | exact Command.elabCommandTopLevel command (cmds := earlier) -- 4.32
  | exact Command.elabCommandTopLevel command

/-- Adds an elaborator or a macro that no declaration stands behind. Lean wants a name, and does not look it up. -/
def addHook {γ : Type} (table : KeyedDeclsAttribute γ) (key : Name) (value : γ) (env : Environment) : Environment := by first
  | exact table.ext.addEntry env { key, declName := ``sorryAx, value, isBuiltin := true }
  | exact table.ext.addEntry env { key, declName := ``sorryAx, value }

/-- The imported modules whose declarations are in scope. -/
def importedModules (env : Environment) : Array Name := by first
  | exact (env.header.modules.filter (·.hasData)).map (·.module)
  | exact env.header.moduleNames

def moduleName (env : Environment) (index : ModuleIdx) : Name := by first
  | exact env.header.modules[index.toNat]!.module
  | exact env.header.moduleNames[index.toNat]!

/-- The names that this file has declared so far. -/
def declaredHere (env : Environment) : BaseIO (Array Name) := by first
  | exact (·.map (·.name)) <$> env.getLocalConstantInfos (skipTheoremSubDecls := true)
  | exact pure (env.constants.map₂.foldl (fun names name _ => names.push name) #[])

def rangesOf? (env : Environment) (name : Name) : Option DeclarationRanges := by first
  | exact declRangeExt.find? (level := .exported) env name <|> declRangeExt.find? (level := .server) env name
  | exact declRangeExt.find? env name

/-- What a name may mean here, each with the fields that follow it. Nothing is logged. -/
def meanings (name : Name) : CoreM (List (Name × List String)) := by first
  | exact resolveGlobalName name (enableLog := false) -- 4.25
  | exact resolveGlobalName name

/-- The shortest name that means this constant here, if any does. -/
def shortestName? (name : Name) : MetaM (Option Name) := by first
  | exact unresolveNameGlobalAvoidingLocals? name
  | exact unresolveNameGlobalAvoidingLocals name >>= fun (short : Name) =>
      pure (if isPrivateName short || short.hasMacroScopes then none else some short)

/-- Whether compiled modules hold the axioms of their declarations. Before 4.30 Lean walks the proofs each time. -/
def axiomsAreStored : Bool := by first
  | exact Function.const _ false CollectAxioms.collect
  | exact true

/-- What the project has registered for `try?` to run. -/
unsafe def registeredTactics (goal : MVarId) : MetaM (Array (TSyntax `tactic)) := by first
  | exact getEnv >>= fun env => (Tactic.Try.trySuggestionExtension.getState env).flatMapM fun entry => do
      let generator ← evalConst Tactic.Try.TrySuggestionGenerator entry.name
      generator goal (← Meta.Try.collect goal {}) -- 4.26
  | exact pure #[]

end Wayfinder
