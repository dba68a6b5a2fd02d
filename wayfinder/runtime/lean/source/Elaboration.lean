import Frontend
import Holes
import Meaning
import Reliance
/-! Passes over a file: its holes, its messages, its declarations, and what the edits in it rest on. -/
open Lean Elab Meta

namespace Wayfinder

def positionJson (position : Position) : Json := toJson #[position.line, position.column]

structure Hole where
  start : Position
  goals : Array Snapshot
  json : Json

/-- What is known of a file up to a cursor. The lists have the latest first, so that passes share them. -/
structure Pass where
  cursor : Cursor
  holes : List Hole := []
  errors : List Json := []
  warnings : List Json := []
  reliance : List Json := []

def Pass.withMessages (pass : Pass) : IO Pass := do
  let json (severity : MessageSeverity) := (pass.cursor.state.messages.toList.filter (·.severity == severity)).mapM
    fun message => return toJson #[positionJson message.pos, toJson (← message.data.toString)]
  return { pass with errors := (← json .error).reverse ++ pass.errors, warnings := (← json .warning).reverse ++ pass.warnings }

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
  let mut unfit := if inStatement command source then some "statement" else none
  for capture in captures do
    let (why, text, hidden, snapshot) ← capture.snapshot.runIO do
      let goal := capture.snapshot.goals.head!
      let shown := (← whyUnfit goal, (← ppGoal goal).pretty)
      let hidden ← type.mapM hideUnusedVariables
      return (shown.1, shown.2, hidden, ← Snapshot.take (← Tactic.getGoals))
    unfit := unfit <|> why
    texts := texts.push text
    withheld := hidden.getD #[]
    goals := goals.push snapshot
  if captures.isEmpty then unfit := unfit <|> some "unreached"
  let span (stx : Syntax) := #[stx.getPos?, stx.getTailPos?].map fun at? => positionJson (map.toPosition (at?.getD 0))
  let name := declaration.map userName |>.filter (!·.components.contains `_example) |>.map toString
  let kind := if source.isOfKind ``Parser.Term.sorry then "term" else "tactic"
  let json := json% {
    span: $(span source), text: $(source[0].getAtomVal), command: $(span command), kind: $kind,
    declaration: $name, goal: $("\n\n".intercalate texts.toList), unfit: $unfit,
    alone: $(captures.all (·.alone)), withheld: $withheld }
  return { start := map.toPosition (source.getPos?.getD 0), goals, json }

/-- Where one edit stands in the original text and in the edited one. -/
structure Edit where
  old : Range
  new : Range

/-- A text to elaborate. If it has edits, `original` is the text without them. -/
structure Text where
  input : Parser.InputContext
  original : Parser.InputContext := input
  edits : Array Edit := #[]

/-- Whether the command at `before` has the same syntax in both texts, the edits aside. -/
private def Text.parsesAlike (text : Text) (before : Cursor) (command : Syntax) (edits : Array Edit) : Bool :=
  let start := before.parser.pos
  let pos := match text.edits.findRev? (·.new.stop ≤ start) with
    | some edit => ⟨start.byteIdx - edit.new.stop.byteIdx + edit.old.stop.byteIdx⟩
    | none => start
  let (old, after) := { before with parser.pos := pos }.parse text.original
  after.state.messages.hasErrors || shapeAround (edits.map (·.old)) old == shapeAround (edits.map (·.new)) command

/-- Elaborates the next command. The flag says that it was the last. -/
private def Pass.step (pass : Pass) (text : Text) (captures : IO.Ref (Array Capture)) : IO (Pass × Bool) := do
  let input := text.input
  let place (edit : Edit) := positionJson (input.fileMap.toPosition edit.new.start)
  let (command, cursor) := pass.cursor.parse input
  let edits := text.edits.filter fun edit => command.getRange?.any (·.contains edit.new.start true)
  let misread := !edits.isEmpty && !cursor.state.messages.hasErrors && !text.parsesAlike pass.cursor command edits
  let guarded := (command.find? (·.isOfKind ``guardMsgsCmd)).isSome
  -- Info trees cost time. Beside the edits only linters need them, and their warnings seldom decide an error.
  let trees := !edits.isEmpty || guarded || warningAsError.get cursor.state.scopes.head!.opts
  let cursor ← cursor.elaborate input command trees
  let state := cursor.state
  let captured ← captures.swap #[]
  let captured := if guarded then captured else surviving captured state.messages
  let holes := (← (holesIn command).mapM (describeHole input.fileMap state command · captured)).toListRev ++ pass.holes
  let reliance ← edits.filterMapM fun edit => do
    let terminates := command.find? fun part =>
      part.isOfKind ``Parser.Termination.decreasingBy && part.getRange?.any (·.includes edit.new)
    let found ← relianceOfEdit state.infoState.trees.toList edit.new (holes.map (·.start)) state.messages.hasErrors
      (terminates.map fun _ => state.env)
    return found.map fun found => toJson #[place edit, toJson found]
  let cursor := { cursor with state := { state with infoState := {} } }
  let errors := if misread then toJson #[positionJson (input.fileMap.toPosition (command.getPos?.getD 0)),
    "it changes how the text around it is read"] :: pass.errors else pass.errors
  let pass ← Pass.withMessages { pass with cursor, holes, errors, reliance := reliance.toList ++ pass.reliance }
  return (pass, Parser.isTerminalCommand command)

/-- An elaborated text, with the pass after its header and after each of its commands. -/
structure Elaborated where
  source : String
  passes : Array Pass
  finished : Pass

private def sharedBytes (a b : ByteArray) : Nat := Id.run do
  for index in [0 : min a.size b.size] do
    if a[index]! != b[index]! then return index
  return min a.size b.size

/-- The passes that hold for another text too. The last command before the first change may now end elsewhere. -/
def Elaborated.kept (earlier : Elaborated) (text : Text) : Array Pass := Id.run do
  let same := sharedBytes earlier.source.toUTF8 text.input.fileMap.source.toUTF8
  let same := text.edits.foldl (min · ·.new.start.byteIdx) same
  let passes := earlier.passes.takeWhile (·.cursor.parser.pos.byteIdx ≤ same)
  let (some last, some before) := (passes.back?, passes.pop.back?) | return #[]
  let (command, after) := before.cursor.parse text.input
  let alike := after.parser.pos == last.cursor.parser.pos && !after.state.messages.hasErrors
    && last.cursor.commands.head?.any (·.structEq command) && text.edits.all (command.getTailPos?.getD 0 < ·.new.start)
  return if alike then passes else passes.pop

/-- Elaborates to the end of the text, from the last of the passes that are `kept` or else from `start`. -/
def Pass.finish (start : Pass) (kept : Array Pass) (text : Text) (captures : IO.Ref (Array Capture)) : IO Elaborated := do
  let mut passes := if kept.isEmpty then #[start] else kept
  let mut pass := passes.back?.getD start
  repeat
    let (next, last) ← pass.step text captures
    pass := next
    if last then break
    passes := passes.push pass
  return { source := text.input.fileMap.source, passes, finished := pass }

def Pass.json (pass : Pass) (known : Fingerprints) : IO Json := do
  let env := pass.cursor.state.env
  return json% {
    holes: $(pass.holes.reverse.map (·.json)), errors: $(pass.errors.reverse), warnings: $(pass.warnings.reverse),
    declarations: $(← fingerprints known env), reliance: $(pass.reliance), generated: $(generated env),
    imports: $((importedModules env).map toString) }

end Wayfinder
