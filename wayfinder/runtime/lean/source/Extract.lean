import Frontend
import Trace

/-!
Elaborates the file that one line of JSON on standard input describes. Prints the errors of its imports,
then one line for each command that ran tactics or failed, then `null`.
-/

open Lean Elab Wayfinder

structure Request where
  path : String
  text : String
  module : String
  setup : Json
  deriving FromJson

/-- The printed statement of each of these that is a theorem. -/
def statements (premises : Array Name) : MetaM Json := withoutExporting do
  let env ← getEnv
  Json.mkObj <$> premises.toList.filterMapM fun name => do
    let some info := env.findConstVal? name | return none
    unless wasOriginallyTheorem env name do return none
    return some (toString (userName name), toJson (toString (← Meta.ppExpr info.type)))

def Wayfinder.Cursor.errors (cursor : Cursor) : IO (List String) :=
  (cursor.state.messages.toList.filter (·.severity == .error)).mapM (·.toString)

def Wayfinder.Cursor.runMeta (cursor : Cursor) (action : MetaM α) : IO α :=
  let scope := cursor.state.scopes.head!
  let context : ContextInfo := {
    env := cursor.state.env, fileMap := default, ngen := {}
    options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls }
  context.runMetaM {} action

def emit (line : Json) : IO Unit := do
  let out ← IO.getStdout
  out.putStrLn line.compress
  out.flush

unsafe def main : IO Unit := do
  let request : Request ← IO.ofExcept (Json.parse (← (← IO.getStdin).getLine) >>= fromJson?)
  let input := Parser.mkInputContext request.text request.path
  let mut cursor ← importHeader input request.module.toName request.setup
  emit (toJson (← cursor.errors))
  -- The kernel's check and the linters would add to the time, and change no step.
  Command.lintersRef.set #[]
  let scopes := cursor.state.scopes.map fun scope => { scope with opts := debug.skipKernelTC.set scope.opts true }
  let trace ← IO.mkRef {}
  cursor := { cursor with state := { cursor.state with scopes, env := Trace.install trace cursor.state.env } }
  let mut printed : NameSet := {}
  repeat
    let (command, parsed) := cursor.parse input
    if Parser.isTerminalCommand command then break
    let (next, settled) ← parsed.elaborate input (Trace.wrap command) (trees := false) (inTurn := true)
    cursor := { next with state := ← IO.wait settled }
    let { events, premises, .. } ← trace.swap {}
    let errors ← cursor.errors
    unless events.isEmpty && errors.isEmpty do
      let texts ← cursor.runMeta (statements (premises.toArray.filter (!printed.contains ·)))
      emit (json% {events: $events, statements: $texts, errors: $errors})
      printed := printed.append premises
  emit .null
