"""The errors that users see."""

from collections.abc import Iterator
from contextlib import contextmanager


class WayfinderError(Exception):
    """Something the user can mend: the message names the cause, and the remedy where there is one."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}" if self.remedy else self.cause


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps the imports of an optional dependency: a missing one becomes the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] == "wayfinder":
            raise
        raise WayfinderError(
            f"This needs Wayfinder's `{extra}` extra: `{error.name}` is not installed.",
            f'Install wayfinder-lean[{extra}]: in Wayfinder\'s checkout, run `pip install ".[{extra}]"`.',
        ) from error
