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

/-- What Lean said of one command, and what the edits in it rest on. -/
structure Report where
  errors : Array Json
  warnings : Array Json
  reliance : Array Json := #[]

def Report.of (messages : MessageLog) : IO Report := do
  let json (severity : MessageSeverity) := (messages.toArray.filter (·.severity == severity)).mapM
    fun message => return toJson #[positionJson message.pos, toJson (← message.data.toString)]
  return { errors := ← json .error, warnings := ← json .warning }

/-- What is known of a file up to a cursor. The lists have the latest first, so that passes share them. -/
structure Pass where
  cursor : Cursor
  holes : List Hole := []
  reports : List (Task (Except IO.Error Report))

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

private def report (state : Command.State) (map : FileMap) (command : Syntax) (edits : Array Edit) (misread : Bool)
    (holes : List Hole) : IO Report := do
  let place (offset) := positionJson (map.toPosition offset)
  let reliance ← edits.filterMapM fun edit => do
    let terminates := command.find? fun part =>
      part.isOfKind ``Parser.Termination.decreasingBy && part.getRange?.any (·.includes edit.new)
    let found ← relianceOfEdit state.infoState.trees.toList edit.new (holes.map (·.start)) state.messages.hasErrors
      (terminates.map fun _ => state.env)
    return found.map fun found => toJson #[place edit.new.start, toJson found]
  let ours := if misread then #[toJson #[place (command.getPos?.getD 0), "it changes how the text around it is read"]] else #[]
  let said ← Report.of state.messages
  return { said with errors := ours ++ said.errors, reliance }

/-- Elaborates the next command. The flag says that it was the last. -/
private def Pass.step (pass : Pass) (text : Text) (captures : IO.Ref (Array Capture)) : IO (Pass × Bool) := do
  let input := text.input
  let (command, cursor) := pass.cursor.parse input
  let edits := text.edits.filter fun edit => command.getRange?.any (·.contains edit.new.start true)
  let misread := !edits.isEmpty && !cursor.state.messages.hasErrors && !text.parsesAlike pass.cursor command edits
  let guarded := (command.find? (·.isOfKind ``guardMsgsCmd)).isSome
  -- Info trees cost time. Beside the edits only linters need them, and their warnings seldom decide an error.
  let trees := !edits.isEmpty || guarded || warningAsError.get cursor.state.scopes.head!.opts
  let sources := holesIn command
  -- Another thread's environment allows less than the search needs at a hole.
  let (cursor, settled) ← cursor.elaborate input command trees (inTurn := !sources.isEmpty)
  let captured ← captures.swap #[]
  let own ← sources.mapM fun source => do
    let state ← IO.wait settled
    describeHole input.fileMap state command source (if guarded then captured else surviving captured state.messages)
  let holes := own.toListRev ++ pass.holes
  let reported ← IO.mapTask (report · input.fileMap command edits misread holes) settled
  return ({ cursor, holes, reports := reported :: pass.reports }, Parser.isTerminalCommand command)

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
  let reports ← pass.reports.toArray.reverse.mapM fun report => do IO.ofExcept (← IO.wait report)
  let env := pass.cursor.state.env
  return json% {
    holes: $(pass.holes.reverse.map (·.json)), errors: $(reports.flatMap (·.errors)),
    warnings: $(reports.flatMap (·.warnings)), reliance: $(reports.flatMap (·.reliance)),
    declarations: $(← fingerprints known env), generated: $(generated env),
    imports: $((importedModules env).map toString) }

end Wayfinder
