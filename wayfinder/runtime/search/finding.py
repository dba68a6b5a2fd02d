"""What a search is told of the final check, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Refusals(NamedTuple):
    proofs: tuple[str, ...] = ()  # those that have been refused at this hole
    generating: bool = False  # one broke an importer, so a move that makes Lean generate constants is to be avoided


class Advice(NamedTuple):
    """What a search that failed can tell. `Result` explains the fields."""

    sketch: str | None = None
    goals: Sequence[str] = ()
    claims: Sequence[str] = ()
    tests: int | None = None
    doubtful: bool = False  # a test failed, but Lean did not confirm it


@dataclass(frozen=True)
class Finding:
    """What the search made of a hole. A proof here has passed the first stage of checking only."""

    proof: str | None
    seconds: float
    reason: str | None = None
    false: bool = False
    exhausted: bool = False  # more time would not help
    remark: str | None = None
    advice: Advice = Advice()  # noqa: RUF009 (it is a tuple)
    cancelled: bool = False
    unindexed: bool = False  # there had been no time to index some imports
    python_seconds: float = 0.0  # of this process's own work, loading included
