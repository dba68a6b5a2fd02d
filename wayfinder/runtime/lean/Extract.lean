import Lean
import Trace

/-! `Extract FILE MODULE`: elaborates a file and prints one line of JSON for each command that ran tactics. -/

open Lean Elab Wayfinder

/-- The printed statement of each of these theorems. -/
def statements (premises : Array Name) : MetaM Json := withoutExporting do
  let env ← getEnv
  Json.mkObj <$> premises.toList.filterMapM fun name => do
    let some info := env.findConstVal? name | return none
    unless wasOriginallyTheorem env name do return none
    return some (toString (Trace.userName name), toJson (toString (← Meta.ppExpr info.type)))

def main (arguments : List String) : IO UInt32 := do
  let [path, module] := arguments | return 2
  initSearchPath (← findSysroot)
  unsafe enableInitializersExecution
  Command.lintersRef.set #[]
  let input := Parser.mkInputContext (← IO.FS.readFile path) path
  let (header, parser, messages) ← Parser.parseHeader input
  let options := debug.skipKernelTC.set {} true
  let (env, messages) ← processHeader header options messages input (leakEnv := true) (mainModule := module.toName)
  let trace ← IO.mkRef {}
  let out ← IO.getStdout
  let mut state := { Command.mkState (Trace.install trace env) messages options with infoState.enabled := false }
  let mut parser := parser
  let mut printed : NameSet := {}
  repeat
    let scope := state.scopes.head!
    let context := { env := state.env, options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls }
    let (command, next, _) := Parser.parseCommand input context parser {}
    if Parser.isTerminalCommand command then break
    let run {α} (state) (action : Command.CommandElabM α) := EIO.toIO (fun _ => IO.userError "internal error") <|
      action { cmdPos := parser.pos, fileName := path, fileMap := input.fileMap, snap? := none, cancelTk? := none } |>.run state
    state := (← run state (Command.elabCommandTopLevel (Trace.wrap command))).2
    let { events, premises, .. } ← trace.swap {}
    let errors ← (state.messages.toList.filter (·.severity == .error)).mapM (·.toString)
    let fresh := premises.toArray.filter (!printed.contains ·)
    printed := printed.append premises
    unless events.isEmpty && errors.isEmpty do
      let (texts, _) ← run state (Command.liftTermElabM (statements fresh))
      out.putStrLn (json% {events: $events, statements: $texts, errors: $errors}).compress
      out.flush
    parser := next
  return 0
