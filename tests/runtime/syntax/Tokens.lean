import Lean
/-! For each path on its input, prints each command that Lean parses: its span, and the spans of its tokens. -/
open Lean Elab Parser

/-- Byte offsets, and 0 for code, 1 for a literal, 2 for a doc comment. -/
partial def tokens (stx : Syntax) (found : Array (Array Nat)) : Array (Array Nat) :=
  let add (kind : Nat) := (stx.getRange?.map fun range => found.push #[range.start.byteIdx, range.stop.byteIdx, kind]).getD found
  if [strLitKind, charLitKind, interpolatedStrLitKind].contains stx.getKind && stx[0].getAtomVal.any (fun (c : Char) => "\"'{}".contains c) then add 1
  else if [``Command.docComment, ``Command.moduleDoc].contains stx.getKind then add 2
  else if stx.isOfKind choiceKind then tokens stx[0] found
  else if stx.isAtom || stx.isIdent then add 0
  else stx.getArgs.foldl (fun found part => tokens part found) found

unsafe def main : IO Unit := do
  initSearchPath (← findSysroot)
  enableInitializersExecution
  let env ← importModules #[{ module := `Lean }, { module := `Std }] {} (loadExts := true)
  for path in ← (← IO.getStdin).lines do
    let input := mkInputContext (← IO.FS.readFile path) path
    let mut (_, state, _) ← parseHeader input
    let mut commands := #[]
    let mut failed := false
    repeat
      let (command, next, messages) := parseCommand input { env, options := {} } state {}
      state := next
      if isTerminalCommand command then break
      -- After an error, such as the file's own notation, Lean may resume in the middle of a literal or a comment.
      unless messages.hasErrors || failed do commands := commands.push (tokens command #[])
      failed := messages.hasErrors || (failed && (input.fileMap.toPosition (command.getPos?.getD 0)).column != 0)
    IO.println (toJson commands).compress
