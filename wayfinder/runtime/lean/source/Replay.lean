import Questions

/-!
Answers the questions of `Questions.lean` about compiled theorems, each posed as a goal. It serves to
train and measure premise selection, never to prove. The first line is a JSON list of modules to
import, and each later line a `Request`. More questions call Lean's own selectors or print the goal, and
`parts` lists the goals inside a theorem's proof, which a request can then pose by number.
-/

open Lean Meta LibrarySuggestions

structure Request where
  name : String
  part : Option Nat
  question : String
  arguments : Json
  deriving FromJson

/-- Collects the goals that were met on the way to `proof`, each closed over its context, with its own proof. -/
partial def parts (proof : Expr) (inner := false) : StateRefT (Array (Expr × Expr)) MetaM Unit :=
  lambdaTelescope proof.consumeMData fun _ body => do
    let body := body.consumeMData
    if (← get).size ≥ 24 || body.isFVar || !(← isProof body) then return
    if body.isAppOfArity ``id 2 then return ← parts body.appArg! inner
    if inner then
      let context ← getLCtx
      let type ← Core.betaReduce (context.mkForall context.getFVars (← inferType body))
      modify (·.push (type, body))
    if let .letE name type value rest _ := body then
      parts value true
      withLocalDeclD name type fun fact => parts (rest.instantiate1 fact) true
    else if body.isAppOf ``Eq.mpr then
      -- The goal that is left after `rw` or `simp`.
      if let some rest := body.getAppArgs[3]? then parts rest true
    else if body.getAppFn.constName?.all (!isTacticInternal ·) then
      for argument in body.getAppArgs do parts argument true
where isTacticInternal (name : Name) :=
  name.getRoot == `Lean || [``of_eq_true, ``Eq.mp, ``Eq.trans, ``congr, ``congrArg, ``congrFun].contains name

def partsOf (info : ConstantInfo) : MetaM (Array (Expr × Expr)) :=
  return (← (info.value? (allowOpaque := true)).forM (parts ·) |>.run #[]).2

def describePart (env : Environment) (part : Expr × Expr) : Json :=
  let (_, _, used) := Wayfinder.Declarations.usedBy env part.2 |>.run ({}, #[])
  .mkObj (("used", toJson (used.map Wayfinder.Features.spelled)) :: Wayfinder.Features.fields env part.1)

def reply (request : Request) : MetaM Json := do
  let info ← getConstInfo request.name.toName
  let type ← request.part.elim (pure info.type) fun number => return (← partsOf info)[number]!.1
  let (_, goal) ← (← mkFreshExprMVar type).mvarId!.introNP type.getNumHeadForalls
  let suggest (selector : Selector) : MetaM Json := do
    let maxSuggestions := (request.arguments.getObjValAs? Nat "limit").toOption.getD 100
    return toJson ((← selector goal { maxSuggestions }).map (·.name.toString))
  match request.question with
  | "parts" =>
    let env ← getEnv
    let whole := (info.type, (info.value? (allowOpaque := true)).getD info.type)
    return toJson ((#[whole] ++ (← partsOf info)).map (describePart env))
  | "goal" => return toJson (toString (← ppGoal goal))
  | "sine_qua_non" => suggest sineQuaNonSelector
  | "mepo" => suggest (mepoSelector (useRarity := true))
  | question => Wayfinder.answer goal question request.arguments

def receive (α : Type) [FromJson α] (line : String) : IO α := IO.ofExcept (Json.parse line >>= fromJson?)

unsafe def main : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  let modules ← receive (Array String) (← input.getLine)
  Wayfinder.findLibraries
  enableInitializersExecution
  let env ← importModules (modules.map ({ module := ·.toName })) {} (loadExts := true) (leakEnv := true)
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0 }
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let answer ← (·.1) <$> (reply (← receive Request line)).run'.toIO context { env } <|> pure Json.null
    output.putStrLn answer.compress
    output.flush
