import Compat
/-! Elaborates a file command by command, as `lean` would with the file's Lake set-up. -/
open Lean Elab

namespace Wayfinder

/-- The point between two commands. -/
structure Cursor where
  parser : Parser.ModuleParserState
  state : Command.State
  /-- The latest first. -/
  commands : List Syntax := []

/--
Imports what the header names, and gives the cursor at the first command with the header's messages.
`setup` is the output of `lake setup-file`, or null. A process can import only once.
-/
unsafe def importHeader (input : Parser.InputContext) (module : Name) (setup : Json) : IO Cursor := do
  let setup : ModuleSetup ← if setup.isNull then pure { name := module } else IO.ofExcept (fromJson? setup)
  findLibraries
  enableInitializersExecution
  setup.dynlibs.forM Lean.loadDynlib
  let (header, parser, messages) ← Parser.parseHeader input
  let options := setup.options.toOptions
  let (env, messages) ← importWith setup header options messages input
  -- Without its imports a file knows none of their options, and the import error is the one to report.
  let options ← if messages.hasErrors then pure options else Language.Lean.reparseOptions options
  return { parser, state := Command.mkState env messages (Elab.async.setIfNotSet options true) }

/-- The next command, and the cursor after it with only the parser's messages. -/
def Cursor.parse (cursor : Cursor) (input : Parser.InputContext) : Syntax × Cursor :=
  let scope := cursor.state.scopes.head!
  let context := {
    env := cursor.state.env, options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls }
  let (command, parser, messages) := Parser.parseCommand input context cursor.parser {}
  (command, { cursor with parser, state := { cursor.state with messages } })

private def withAsync (state : Command.State) (async : Bool) : Command.State :=
  { state with scopes := state.scopes.modifyHead fun scope => { scope with opts := Elab.async.set scope.opts async } }

/--
Elaborates the command just parsed, and gives the cursor after it. Unless it must be done `inTurn`, its proof may go on
in another thread, as in `lean`. The task gives the state with all of the command's messages and info trees.
-/
def Cursor.elaborate (cursor : Cursor) (input : Parser.InputContext) (command : Syntax) (trees inTurn : Bool) :
    IO (Cursor × Task Command.State) := do
  let before := { cursor.state with infoState := { enabled := trees }, traceState := {}, snapshotTasks := #[] }
  let state ← IO.mkRef (if inTurn then withAsync before false else before)
  let context : Command.Context := {
    fileName := input.fileName, fileMap := input.fileMap, cmdPos := command.getPos?.getD 0
    snap? := none, cancelTk? := none }
  let earlier := if Parser.isTerminalCommand command then cursor.commands.reverse.toArray else #[]
  discard <| IO.FS.withIsolatedStreams (m := BaseIO) <|
    (withLogging (elaborateCommand command earlier) context state).toBaseIO
  let state ← state.get
  let state := if inTurn then withAsync state (Elab.async.get before.scopes.head!.opts) else state
  let late := Language.SnapshotTree.mk { diagnostics := .empty } state.snapshotTasks
  let settled := (← late.waitAll).bind (sync := true) fun _ => state.infoState.substituteLazy.map (sync := true) fun infoState =>
    { state with infoState, messages := late.getAll.foldl (· ++ ·.diagnostics.msgLog) (before.messages ++ state.messages) }
  let state := { state with messages := {}, infoState := {}, snapshotTasks := #[] }
  return ({ cursor with state, commands := command :: cursor.commands }, settled)

end Wayfinder
