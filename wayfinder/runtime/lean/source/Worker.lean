import Elaboration
import Attempt
import Refute
import Questions
import Terms
/-!
The worker's protocol: one JSON request a line in, one reply a line out. A reply starts with the
protocol's name and version, since the user's code may print too. States are integer handles. The line `cancel`
stops the tactics that are running, and has no reply. Several requests may run at once, so a reply is a pair: its
request's `id`, and the answer.
-/
open Lean Elab

namespace Wayfinder

def replyPrefix := "wayfinder-3 "

structure Session where
  captures : IO.Ref (Array Capture)
  /-- The header that was imported, and the pass just after it. -/
  imported : IO.Ref (Option (HeaderSyntax × Pass))
  loaded : IO.Ref (Option Elaborated)
  fingerprints : Fingerprints
  /-- What `generated` gives at the hole that was entered. -/
  generated : IO.Ref (Array Name)
  table : IO.Ref Table
  statements : Statements
  running : IO.Ref (Array IO.CancelToken)
  states : IO.Ref (Array Snapshot)
  printed : Printed

private def field (request : Json) (α : Type) [FromJson α] (name : String) : IO α :=
  IO.ofExcept (request.getObjValAs? α name)

private def Session.file (session : Session) : IO Elaborated := do
  let some loaded ← session.loaded.get | throw <| .userError "no file is loaded"
  return loaded

private def Session.keep (session : Session) (states : Array Snapshot) : IO (Array Nat) :=
  states.mapM fun state => session.states.modifyGet fun all => (all.size, all.push state)

private def input (request : Json) (name := "text") : IO Parser.InputContext :=
  return Parser.mkInputContext (← field request String name) (← field request String "path")

/-- The pass after the header, or the reply that says why there is none. A process can import only once. -/
private unsafe def Session.start (session : Session) (request : Json) : IO (Except Json Pass) := do
  let input ← input request
  let (header, parser, messages) ← Parser.parseHeader input
  let header : HeaderSyntax := header
  if let some (imported, pass) ← session.imported.get then
    unless imported.raw.structEq header.raw && !messages.hasErrors do return .error (json% {other_imports: true})
    return .ok { pass with cursor.parser := parser }
  let cursor ← importHeader input (← field request String "module").toName (request.getObjValD "setup")
  let said ← Report.of cursor.state.messages
  if cursor.state.env.header.moduleNames.isEmpty && !said.errors.isEmpty then
    return .error (json% {import_errors: $(said.errors)})
  let pass := { cursor := { cursor with state.env := watchHoles cursor.state.env session.captures }, reports := [.pure (.ok said)] }
  prepareAxioms cursor.state.env
  session.imported.set (some (header, pass))
  return .ok pass

private def Session.elaborate (session : Session) (start : Pass) (text : Text) : IO Elaborated := do
  start.finish (((← session.loaded.get).map (·.kept text)).getD #[]) text session.captures

/-- Elaborates a text from the first command that differs from the text loaded before. -/
private def load (session : Session) (request : Json) (start : Pass) : IO Json := do
  let loaded ← session.elaborate start { input := ← input request }
  session.loaded.set (some loaded)
  loaded.finished.json session.fingerprints

/-- Elaborates an edited text in the same way, and leaves the loaded one as it is. -/
private def check (session : Session) (request : Json) (start : Pass) : IO Json := do
  let (original, input) := (← input request "original", ← input request)
  let edits := (← field request (Array (Array (Nat × Nat))) "edits").map fun places =>
    let offset (text : Parser.InputContext) (index : Nat) := text.fileMap.ofPosition ⟨places[index]!.1, places[index]!.2⟩
    { old := ⟨offset original 0, offset original 1⟩, new := ⟨offset input 2, offset input 3⟩ : Edit }
  (← session.elaborate start { input, original, edits }).finished.json session.fingerprints

/-- The goals of a hole. The states of the hole before are dropped. -/
private def enter (session : Session) (request : Json) : IO Json := do
  let some hole := (← session.file).finished.holes.reverse[← field request Nat "hole"]? | throw <| .userError "no such hole"
  session.states.set hole.goals
  session.printed.set {}
  session.table.set {}
  session.statements.set {}
  session.generated.set (hole.goals[0]?.map (generated ·.coreState.env) |>.getD #[])
  return toJson (← hole.goals.mapM fun state => state.runIO (describeGoal session.printed state.goals.head!))

/-- Printing an error can take longer than the tactic did, so a `quiet` request does without. -/
private def atState (session : Session) (request : Json) (action : Tactic.TacticM (Except MessageData Json)) : IO Json := do
  let some state := (← session.states.get)[← field request Nat "state"]? | throw <| .userError "no such state"
  let token ← IO.CancelToken.new
  session.running.modify fun earlier => (earlier.extract (earlier.size - 256)).push token
  let printed (why : MessageData) := if request.getObjValD "quiet" == true then pure "it failed" else why.toString
  match ← state.within (← field request Nat "milliseconds") token action with
  | .ok (.ok value) => return json% {value: $value}
  | .ok (.error why) => return json% {error: $(← printed why)}
  | .error (.error why byte) => return json% {error: $(← printed why), byte: $byte}
  | .error .timeout => return json% {error: "it ran out of time", timed_out: true}

private def run (session : Session) (request : Json) : IO Json := do
  let holes := (← session.file).finished.holes.map (·.start)
  atState session request do
    let tactic ← match ← parseTactics (← field request String "tactic") with
      | .ok tactic => pure tactic
      | .error why => return .error why
    deriveEquations tactic
    let (handle, prepared) := (← field request Nat "state", ← Snapshot.take (← Tactic.getGoals))
    session.states.modify (·.set! handle prepared)
    let assumed ← assume session.statements (← field request (Array (String × String)) "assuming")
    match ← attempt session.printed tactic (← field request Bool "finishing") holes (← session.generated.get) assumed with
    | .ok advance => return .ok <| advance.json.setObjVal! "states" (toJson (← session.keep advance.states))
    | .error why => return .error why

/-- What the tests and lemma discovery ask. -/
private def aboutTerms (goal : MVarId) (arguments : Json) : TableM Json := do
  let argument (α : Type) [FromJson α] (name : String) : TableM α := field arguments α name
  match ← argument String "about" with
  | "testable" => testable goal
  | "definition" => Code.definition (← argument String "name").toName
  | "confirm" => (confirm goal (← argument _ "values") (← argument _ "tactics")).run'
  | "sequent" => Terms.sequent goal (← argument Nat "outer")
  | "equations" => toJson <$> Terms.equations (← argument String "key")
  | "instance" => Terms.instance' (← argument String "function") (← argument _ "sorts")
  | "statement" => toJson <$> Terms.printed (← argument Json "claim") (← argument Bool "typed")
  | about => throwError "unknown question: {about}"

/-- An answer, with the descriptions of the sorts and symbols that are new since the last one. -/
private def withNews (table : IO.Ref Table) (answer : TableM Json) : MetaM Json := do
  let answer ← answer table
  let news ← table.modifyGet fun table => (table.news, { table with news := #[] })
  return json% {answer: $answer, news: $news}

private unsafe def ask (session : Session) (request : Json) : IO Json := atState session request do
  let goal ← Tactic.getMainGoal
  let arguments := request.getObjValD "arguments"
  .ok <$> goal.withContext do
    match ← field request String "question" with
    | "parses" => toJson <$> (← field arguments (Array String) "tactics").filterM fun text =>
        return (← parseTactics text).isOk
    | "registered" => toJson <$> (← registeredTactics goal).mapM fun tactic =>
        return (← PrettyPrinter.ppTactic tactic).pretty
    | "terms" =>
      if arguments.getObjValD "anew" == true then session.table.set {}
      withNews session.table (aboutTerms goal arguments)
    | question => answer goal question arguments

private unsafe def respond (session : Session) (request : Json) : IO Json := do
  let afterHeader (next : Session → Json → Pass → IO Json) := do
    match ← session.start request with
    | .ok start => next session request start
    | .error reply => pure reply
  match ← field request String "op" with
  | "load" => afterHeader load
  | "check" => afterHeader check
  | "enter" => enter session request
  | "run" => run session request
  | "ask" => ask session request
  | op => throw <| .userError s!"unknown request {op}"

end Wayfinder

open Wayfinder in
/-- Requests run in a task, so that the worker ends with its input even while a tactic hangs. -/
unsafe def main (arguments : List String) : IO Unit := do
  if arguments == ["axioms"] then return ← serveAxioms
  let session : Session := {
    captures := ← IO.mkRef #[], imported := ← IO.mkRef none, loaded := ← IO.mkRef none, states := ← IO.mkRef #[]
    printed := ← IO.mkRef {}, fingerprints := ← IO.mkRef {}, generated := ← IO.mkRef #[], running := ← IO.mkRef #[]
    table := ← IO.mkRef {}, statements := ← IO.mkRef {} }
  let (requests, replies) := (← IO.getStdin, ← IO.getStdout)
  repeat
    let line ← requests.getLine
    if line.isEmpty then quit
    if line == "cancel\n" then (← session.running.get).forM (·.set); continue
    discard <| IO.asTask do
      let request := (Json.parse line).toOption.getD .null
      let reply ← try respond session request catch error => pure (json% {fault: $(toString error)})
      let reply := Json.arr #[request.getObjValD "id", reply]
      replies.putStr s!"\n{replyPrefix}{reply.compress}\n"
      replies.flush
