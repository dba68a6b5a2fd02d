"""The arguments of each tool. An agent reads these docstrings and descriptions, and little else."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from wayfinder.settings import MAXIMA

Seconds = Annotated[float, Field(gt=0, le=MAXIMA["timeout"])]
Line = Annotated[int, Field(ge=1, lt=10**9)]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: str = Field(description="The path of a .lean file, absolute or from the project's folder.")
    text: str | None = Field(
        None, description="The whole file's unsaved contents, used in place of those on disk. The file need not exist."
    )
    line: Line | None = Field(None, description="Only the holes on this line, counted from 1. By default, all holes.")


class Search(Arguments):
    timeout: Seconds | None = Field(None, description="Seconds of search for each hole. The usual default is 10.")
    hints: list[str] = Field([], description="Names of lemmas and definitions to try first.")
    write: bool = Field(
        False, description="Put the proofs in the file. It must be in the project, and `text` must not differ from it."
    )


class Prove(Search):
    """Search for proofs of the `sorry` holes in a Lean 4 file. Put `sorry` wherever a proof or a step is missing.

    It tries induction, case splits, library lemmas and automation, and discovers helper lemmas. Each hole comes back as
    one of these:
    PROVED: Lean has checked the proof in the file. The answer has the text that replaces the hole.
    CONDITIONAL: the proof rests on another hole, a broken declaration or an axiom.
    FALSE: Lean has checked a counterexample. Change the statement.
    STUCK: no proof yet. You get the best unfinished proof, the goals that it leaves, and any lemmas that would help.
    State the missing lemma above the theorem, or give `hints`, and call again. That usually beats more time.
    BROKEN: an error keeps Lean from the hole. Mend it, or call `repair`.
    SKIPPED: the hole is not a proof, or is excluded.
    The file stays loaded, so a call after an edit is fast. Nothing is written without `write`.
    """

    sketch: bool = Field(False, description="With `write`: also put each best unfinished proof in place of its hole.")


class Repair(Search):
    """Mend the proofs that Lean rejects in a Lean 4 file, as after a change to a definition or a new Lean or Mathlib.

    Only text inside broken proofs changes: never a statement, a definition's meaning, or a proof that works. Each
    comes back as PROVED with its mended text, CONDITIONAL, FALSE with a counterexample, or still BROKEN with Lean's
    error. `sorry` holes are left to `prove`. Nothing is written without `write`.
    """

    line: Line | None = Field(None, description="Only the declaration that holds this line, counted from 1.")


class Refute(Arguments):
    """Test the goals at the `sorry` holes of a Lean 4 file on many values, to catch a false statement early.

    It does not search for a proof. Each goal comes back as FALSE, with a counterexample that Lean has checked; as NOT
    REFUTED, with the number of tests that it passed, which is no proof; or as UNTESTED, if it cannot be evaluated. To
    test a conjecture, pass `text` that states it as a theorem proved by `sorry`.
    """

    timeout: Seconds = Field(1.0, description="Seconds of testing for each hole.")


class FindPremises(Arguments):
    """List the theorems and definitions that a proof of the goal at a `sorry` is likeliest to use, with their types.

    They come from the file and its imports, the best first, each named as it can be written at the hole. Use them in
    a proof of your own, or as `hints` for `prove`.
    """

    line: Line | None = Field(None, description="The line of the hole, counted from 1. By default, the first hole.")
    limit: int = Field(16, ge=1, le=200, description="How many to list.")
