import Questions

/-!
Answers the questions of `Questions.lean` about compiled theorems, each posed as a goal. It serves to
train and measure premise selection, never to prove. The first line is a JSON list of modules to
import, and each later line a `Request`. Two more questions call Lean's own selectors.
-/

open Lean Meta LibrarySuggestions

structure Request where
  name : String
  question : String
  arguments : Json
  deriving FromJson

def reply (request : Request) : MetaM Json := do
  let (_, goal) ← (← mkFreshExprMVar (← getConstVal request.name.toName).type).mvarId!.intros
  let suggest (selector : Selector) : MetaM Json := do
    let maxSuggestions := (request.arguments.getObjValAs? Nat "limit").toOption.getD 100
    return toJson ((← selector goal { maxSuggestions }).map (·.name.toString))
  match request.question with
  | "sine_qua_non" => suggest sineQuaNonSelector
  | "mepo" => suggest (mepoSelector (useRarity := true))
  | question => Wayfinder.answer goal question request.arguments

def receive (α : Type) [FromJson α] (line : String) : IO α := IO.ofExcept (Json.parse line >>= fromJson?)

unsafe def main : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  let modules ← receive (Array String) (← input.getLine)
  initSearchPath (← findSysroot)
  enableInitializersExecution
  let env ← importModules (modules.map ({ module := ·.toName })) {} (loadExts := true) (leakEnv := true)
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0 }
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let answer ← (·.1) <$> (reply (← receive Request line)).run'.toIO context { env } <|> pure Json.null
    output.putStrLn answer.compress
    output.flush
