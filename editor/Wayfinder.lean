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
  failure : Option String
  deriving FromJson

/-- One request at a time. Those that an edit made pointless while they waited are never sent. -/
def ask (request : Json) (cancel? : Option IO.CancelToken) : IO Answer :=
  helper.atomically do
    if let some cancel := cancel? then
      if ← cancel.isSet then throw <| IO.userError "cancelled"
    let cmd := (← IO.getEnv "WAYFINDER").getD "wayfinder"
    try
      let child : Helper ← match ← get with
        | some child => pure child
        | none => IO.Process.spawn { cmd, args := #["editor"], stdin := .piped, stdout := .piped }
      set (some child)
      child.stdin.putStrLn request.compress
      child.stdin.flush
      let line ← child.stdout.getLine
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

/--
Searches for a proof of the goal, and offers it as "Try this". The proof needs no import of
Wayfinder. `wayfinder 60` searches for up to 60 seconds.
-/
elab (name := tactic) "wayfinder" seconds:(ppSpace colGt num)? : tactic => do
  if (← IO.getEnv "WAYFINDER_INSIDE").isSome then
    return ← evalTactic (← `(tactic| sorry))
  let ref ← getRef
  let (.original .., some first, some last) := (ref.getHeadInfo, ref.getPos?, ref.getTailPos?)
    | throwError "`wayfinder` must be written in the file itself, and not by a macro"
  let source ← getFileMap
  let start := source.toPosition first
  let request := Json.mkObj [
    ("protocol", (1 : Nat)), ("path", ← getFileName), ("text", source.source),
    ("start", toJson start), ("end", toJson (source.toPosition last)),
    ("seconds", toJson (seconds.map (·.getNat)))]
  let cancel? := (← readThe Core.Context).cancelTk?
  let answer ← await (← IO.asTask (ask request cancel?) .dedicated)
  let some proof := answer.proof | throwError answer.failure.getD "No proof."
  runProof ref start.column proof
  Meta.Tactic.TryThis.addSuggestion ref { suggestion := .string proof }
  let restsOn := answer.restsOn.getD #[]
  unless restsOn.isEmpty do
    logWarning m!"This proof is conditional: it rests on {", ".intercalate restsOn.toList}."

end Wayfinder
