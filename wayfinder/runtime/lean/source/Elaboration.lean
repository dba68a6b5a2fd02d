import Frontend
import Holes
import Reliance
/-! One pass over a file: its holes, its messages, its declarations' types, and what given spans rest on. -/
open Lean Elab Meta

namespace Wayfinder

def positionJson (position : Position) : Json := toJson #[position.line, position.column]

structure Hole where
  start : Position
  goals : Array Snapshot
  json : Json

/-- What is known of a file up to a cursor. -/
structure Pass where
  cursor : Cursor
  holes : Array Hole := #[]
  errors : Array Json := #[]
  warnings : Array Json := #[]
  reliance : Array Json := #[]

def Pass.withMessages (pass : Pass) : IO Pass := do
  let json (severity : MessageSeverity) := (pass.cursor.state.messages.toArray.filter (·.severity == severity)).mapM
    fun message => return toJson #[positionJson message.pos, toJson (← message.data.toString)]
  return { pass with errors := pass.errors ++ (← json .error), warnings := pass.warnings ++ (← json .warning) }

def Snapshot.runIO (snapshot : Snapshot) (action : Tactic.TacticM α) : IO α := do
  match ← (snapshot.run action).toBaseIO with
  | .ok value => return value
  | .error error => throw <| .userError (← error.toMessageData.toString)

private def describeHole (map : FileMap) (after : Command.State) (command source : Syntax) (captures : Array Capture) :
    IO Hole := do
  let captures := captures.filter (·.source.getPos? == source.getPos?)
  let declaration := captures[0]?.bind (·.snapshot.termContext.declName?)
  let type := declaration.bind ((after.env.setExporting false).find? ·) |>.map (·.type)
  let mut goals := #[]
  let mut texts := #[]
  let mut withheld := #[]
  let mut skipped := if inStatement command source then some "it is part of a statement" else none
  for capture in captures do
    let (why, text, hidden, snapshot) ← capture.snapshot.runIO do
      let goal := capture.snapshot.goals.head!
      let shown := (← whySkipped goal, (← ppGoal goal).pretty)
      let hidden ← type.mapM hideUnusedVariables
      return (shown.1, shown.2, hidden, ← Snapshot.take (← Tactic.getGoals))
    skipped := skipped <|> why
    texts := texts.push text
    withheld := hidden.getD #[]
    goals := goals.push snapshot
  -- After an error Lean may not have got this far, and the hole is still the user's to close.
  if captures.isEmpty && !after.messages.hasErrors then skipped := skipped <|> some "no goal reaches it"
  let span (stx : Syntax) := #[stx.getPos?, stx.getTailPos?].map fun at? => positionJson (map.toPosition (at?.getD 0))
  let name := declaration.map userName |>.filter (!·.components.contains `_example) |>.map toString
  let kind := if source.isOfKind ``Parser.Term.sorry then "term" else "tactic"
  let json := json% {
    span: $(span source), command: $(span command), kind: $kind,
    declaration: $name, goal: $("\n\n".intercalate texts.toList), skipped: $skipped,
    alone: $(captures.all (·.alone)), withheld: $withheld }
  return { start := map.toPosition (source.getPos?.getD 0), goals, json }

/-- Elaborates the next command. The flag says that it was the last. -/
private def Pass.step (pass : Pass) (input : Parser.InputContext) (captures : IO.Ref (Array Capture))
    (fills : Array Syntax.Range) : IO (Pass × Bool) := do
  let (command, cursor) := pass.cursor.parse input
  let fills := fills.filter fun fill => command.getRange?.any (·.includes fill)
  let guarded := (command.find? (·.isOfKind ``guardMsgsCmd)).isSome
  -- Info trees cost time. Beside the fills only linters need them, and their warnings seldom decide an error.
  let trees := !fills.isEmpty || guarded || warningAsError.get cursor.state.scopes.head!.opts
  let cursor ← cursor.elaborate input command trees
  let state := cursor.state
  let captured ← captures.swap #[]
  let captured := if guarded then captured else surviving captured state.messages
  let holes := pass.holes ++ (← (holesIn command).mapM (describeHole input.fileMap state command · captured))
  let reliance ← fills.filterMapM fun fill => do
    let found ← relianceOfFill state.infoState.trees.toList fill (holes.map (·.start)) state.messages.hasErrors
    return found.map fun found => toJson #[positionJson (input.fileMap.toPosition fill.start), toJson found]
  let cursor := { cursor with state := { state with infoState := {} } }
  let pass ← Pass.withMessages { pass with cursor, holes, reliance := pass.reliance ++ reliance }
  return (pass, Parser.isTerminalCommand command)

/-- Each kept pass holds its own copy of the lists so far, so their number is bounded. -/
private def mostKept := 256

/-- Elaborates to the end of the file. Gives the pass there, and for each command with holes, its first hole and the pass before it. -/
def Pass.finish (pass : Pass) (input : Parser.InputContext) (captures : IO.Ref (Array Capture))
    (fills : Array Syntax.Range := #[]) : IO (Pass × Array (Position × Pass)) := do
  let mut pass := pass
  let mut beforeHoles := #[]
  repeat
    let (next, last) ← pass.step input captures fills
    if let some hole := next.holes[pass.holes.size]? then
      if beforeHoles.size < mostKept then beforeHoles := beforeHoles.push (hole.start, pass)
    pass := next
    if last then break
  return (pass, beforeHoles)

/-- A digest of each declaration's type, blind to what an edit may move: a `sorry`'s place, an auxiliary proof's number. -/
private def typeDigests (env : Environment) : List (String × Json) :=
  let auxiliary (name : Name) := (userName name).isInternalDetail
  env.constants.map₂.toList.filterMap fun (name, info) =>
    if auxiliary name || isReservedName env name then none else
    let type := info.type.replace fun e =>
      if e.isSorry || e.getAppFn.constName?.any auxiliary then some (mkConst ``sorryAx) else none
    some ((userName name).toString, toJson s!"{type.hash} {info.levelParams} {type.getNumHeadForalls}")

def Pass.json (pass : Pass) : Json :=
  let env := pass.cursor.state.env
  json% {
    holes: $(pass.holes.map (·.json)), errors: $(pass.errors), warnings: $(pass.warnings),
    types: $(Json.mkObj (typeDigests env)), reliance: $(pass.reliance),
    imports: $(env.header.moduleNames.map toString) }

end Wayfinder
