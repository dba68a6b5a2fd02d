import Declarations

/-! What may have become of a name that a proof cites. -/

open Lean

namespace Wayfinder.Renames

/-- The name that a deprecated one points to, through any that are deprecated too. -/
def successor (env : Environment) (name : Name) : (fuel : Nat := 8) → Option Name
  | 0 => none
  | fuel + 1 => (Linter.getDeprecatedNewName env name).map fun next => (successor env next fuel).getD next

/-- The names whose last part has at least half of `words`, and few others. Those with more of them come first. -/
def namesakes (env : Environment) (words : Array String) (limit : Nat) : Array Name :=
  let found := env.constants.fold (init := #[]) fun found name _ =>
    let theirs := (Declarations.lastPart name).splitOn "_"
    let shared := (words.filter theirs.contains).size
    if 0 < shared && words.size ≤ 2 * shared && theirs.length ≤ shared + 3 && Declarations.isOffered env name
    then found.push (words.size + theirs.length - 2 * shared, name) else found
  ((found.qsort (·.1 < ·.1)).extract 0 limit).map (·.2)

end Wayfinder.Renames
