"""The errors that users see."""


class WayfinderError(Exception):
    """Something the user can mend: the message names the cause, and the remedy where there is one."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}" if self.remedy else self.cause
