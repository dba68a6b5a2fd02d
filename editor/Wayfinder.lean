module

public meta import Lean.Elab.Tactic.Basic
public meta import Lean.Meta.Tactic.TryThis
public meta import Std.Sync.Mutex

/-!
The `wayfinder` tactic. The search and the model run in another process, `wayfinder editor`, so that
neither can bring down the editor's Lean. That process ends when this one does.
-/

public meta section

open Lean Elab Tactic

namespace Wayfinder

abbrev Helper := IO.Process.Child { stdin := .piped, stdout := .piped }

initialize helper : Std.Mutex (Option Helper) ← Std.Mutex.new none

structure Answer where
  proof : Option String
  restsOn : Option (Array String)
  remark : Option String
  failure : Option String
  unfinished : Option String
  deriving FromJson

def send (child : Helper) (line : String) : IO Unit := do
  child.stdin.putStrLn line
  child.stdin.flush

/-- The helper answers a cancelled request too, so that no answer is taken for the next request's. -/
def receive (child : Helper) (isCancelled : BaseIO Bool) : IO String := do
  let line ← IO.asTask child.stdout.getLine .dedicated
  while !(← IO.hasFinished line) do
    if ← isCancelled then
      send child "cancel"
      break
    IO.sleep 2
  IO.ofExcept line.get

/-- One request at a time. Those that an edit made pointless while they waited are never sent. -/
def ask (request : Json) (cancel? : Option IO.CancelToken) : IO Answer :=
  helper.atomically do
    let isCancelled : BaseIO Bool := (cancel?.map (·.isSet)).getD (pure false)
    if ← isCancelled then throw <| IO.userError "cancelled"
    let cmd := (← IO.getEnv "WAYFINDER").getD "wayfinder"
    try
      let child : Helper ← match ← get with
        | some child => pure child
        | none => IO.Process.spawn { cmd, args := #["editor"], stdin := .piped, stdout := .piped }
      set (some child)
      send child request.compress
      let line ← receive child isCancelled
      IO.ofExcept (Json.parse line >>= fromJson?)
    catch _ =>
      set (none : Option Helper)
      throw <| IO.userError s!"`{cmd} editor` did not answer. Install Wayfinder and put it on the \
        editor's PATH, or set WAYFINDER to its path."

def await (task : Task (Except IO.Error α)) : CoreM α := do
  while !(← IO.hasFinished task) do
    Core.checkInterrupted
    IO.sleep 5
  Core.checkInterrupted
  IO.ofExcept task.get

/-- Runs a proof that is laid out to stand in `column`, as if the user had written it at `ref`. -/
def runProof (ref : Syntax) (column : Nat) (proof : String) : TacticM Unit := do
  let text := "(\n" ++ "".pushn ' ' column ++ proof ++ ")"
  let tactic ← ofExcept <| Parser.runParserCategory (← getEnv) `tactic text
  evalTactic <| tactic.rewriteBottomUp (·.setInfo (.fromRef ref))

syntax hints := " [" withoutPosition(ident,*,?) "]"

/--
Searches for a proof of the goal, and offers it as "Try this". The proof needs no import of
Wayfinder. If there is none, it fails, says where it got stuck, and offers the unfinished proof.

* `wayfinder 60` searches for up to 60 seconds.
* `wayfinder [foo, bar]` tries these lemmas and definitions first.
* `wayfinder 60 [foo, bar]` and `wayfinder [foo, bar] 60` do both.
-/
elab (name := tactic) "wayfinder" before:(colGt hints)? seconds:(ppSpace colGt num)?
    after:(colGt hints)? : tactic => do
  if (← IO.getEnv "WAYFINDER_INSIDE").isSome then
    return ← evalTactic (← `(tactic| sorry))
  let ref ← getRef
  let (.original .., some first, some last) := (ref.getHeadInfo, ref.getPos?, ref.getTailPos?)
    | throwError "`wayfinder` must be written in the file itself, and not by a macro"
  let source ← getFileMap
  let start := source.toPosition first
  let names := (before.toArray ++ after.toArray).flatMap (·.raw[1].getSepArgs.map (·.getId.toString))
  let request := Json.mkObj [
    ("protocol", (2 : Nat)), ("path", ← getFileName), ("text", source.source),
    ("start", toJson start), ("end", toJson (source.toPosition last)),
    ("seconds", toJson (seconds.map (·.getNat))), ("hints", toJson names)]
  let cancel? := (← readThe Core.Context).cancelTk?
  let answer ← await (← IO.asTask (ask request cancel?) .dedicated)
  if let some unfinished := answer.unfinished then
    Meta.Tactic.TryThis.addSuggestion ref { suggestion := .string unfinished, postInfo? := "\n(unfinished)" }
  let some proof := answer.proof | throwError answer.failure.getD "No proof."
  runProof ref start.column proof
  Meta.Tactic.TryThis.addSuggestion ref { suggestion := .string proof }
  let restsOn := answer.restsOn.getD #[]
  unless restsOn.isEmpty do
    logWarning m!"This proof is conditional: it rests on {", ".intercalate restsOn.toList}."
  if let some remark := answer.remark then
    logWarning m!"Note: {remark}."

end Wayfinder
