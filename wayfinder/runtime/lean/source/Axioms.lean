import Compat
/-!
The axioms that an imported constant rests on. Where Lean does not store them, they are found in the proofs. A `module`
file sees no imported proof, so there a second process imports the same modules in full and answers.
-/
open Lean

namespace Wayfinder

def isStandard (name : Name) : Bool := [``propext, ``Classical.choice, ``Quot.sound].contains name

/-- A process imports once, so what it has found stays true. -/
initialize knownAxioms : IO.Ref (PersistentHashMap Name (Array Name)) ← IO.mkRef {}

/-- The input and output of the second process. -/
initialize fullImport : IO.Ref (Option (IO.FS.Handle × IO.FS.Handle)) ← IO.mkRef none

/-- The search for axioms that was asked for last. Each starts when the one before it has ended. -/
initialize lastSearch : IO.Ref (Task (Array Name)) ← IO.mkRef (.pure #[])

/-- A constant whose proof is hidden, or that is not there at all, counts as an axiom. -/
private def axiomsInProofs (env : Environment) (start : Name) : IO (Array Name) := do
  let known ← knownAxioms.get
  let mut seen : Std.HashSet Name := {}
  let mut waiting := #[start]
  let mut found : Array Name := #[]
  while !waiting.isEmpty do
    let name := waiting.back!
    waiting := waiting.pop
    if isStandard name || seen.contains name then continue
    seen := seen.insert name
    match known.find? name, env.find? name with
    | some axioms, _ => found := found ++ axioms
    | none, none => found := found.push name
    | none, some info =>
      if info matches .axiomInfo _ then found := found.push name
      waiting := waiting ++ info.type.getUsedConstants ++ ((info.value? (allowOpaque := true)).map (·.getUsedConstants)).getD #[]
      if let .inductInfo type := info then waiting := waiting ++ type.ctors.toArray
  let axioms := found.toList.eraseDups.toArray
  let settled := if axioms.isEmpty then seen.toArray else #[start]
  knownAxioms.modify fun all => settled.foldl (·.insert · axioms) all
  return axioms

private def sendNames (output : IO.FS.Stream) (names : Array Name) : IO Unit := do
  output.putStrLn (toJson (names.map toString)).compress
  output.flush

private def receiveNames (input : IO.FS.Stream) : IO (Array Name) := do
  let names : Array String ← IO.ofExcept (Json.parse (← input.getLine) >>= fromJson?)
  return names.map (·.toName)

private def askFullImport (pipes : IO.FS.Handle × IO.FS.Handle) (names : Array Name) : IO (Array Name) := do
  sendNames (.ofHandle pipes.1) names
  receiveNames (.ofHandle pipes.2)

/-- The second process. It reads the modules to import, and then lists of constants, until its input ends. -/
def serveAxioms : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  findLibraries
  let env ← importModules ((← receiveNames input).map ({ module := · })) {} (leakEnv := true)
  sendNames output #[]
  repeat sendNames output (← (← receiveNames input).flatMapM (axiomsInProofs env))

/-- Starts the second process if this file needs one. If it fails, every hidden proof counts as an axiom. -/
def prepareAxioms (env : Environment) : IO Unit := do
  if axiomsAreStored || !env.header.isModule then return
  try
    let program ← (← launcher?).getDM IO.appPath
    let child ← IO.Process.spawn { cmd := program.toString, args := #["axioms"], stdin := .piped, stdout := .piped }
    discard <| askFullImport (child.stdin, child.stdout) (env.header.imports.map (·.module))
    fullImport.set (some (child.stdin, child.stdout))
  catch _ => pure ()

private def searchAxioms (env : Environment) (name : Name) : IO (Array Name) := do
  let some pipes ← fullImport.get | axiomsInProofs env name
  let axioms ← askFullImport pipes #[name]
  knownAxioms.modify (·.insert name axioms)
  return axioms

/--
Those that are not standard. The first search through a large library can outlast a tactic's time. So at a `deadline`, a
reading of `IO.monoMsNow`, this gives none, and the search goes on in the background. A verdict must not set one.
-/
def importedAxioms (name : Name) (deadline : Option Nat) : CoreM (Array Name) := do
  if axiomsAreStored then return (← collectAxioms name).filter (!isStandard ·)
  if let some axioms := (← knownAxioms.get).find? name then return axioms
  let env := (← getEnv).setExporting false
  let next (_ : Array Name) : BaseIO (Array Name) := (searchAxioms env name).catchExceptions fun _ => pure #[name]
  let search ← BaseIO.mapTask next (← lastSearch.get) .dedicated
  lastSearch.set search
  if let some deadline := deadline then
    while !(← IO.hasFinished search) do
      if deadline ≤ (← IO.monoMsNow) then return #[]
      IO.sleep 1
  IO.wait search

end Wayfinder
