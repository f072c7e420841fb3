"""Exit codes, and the errors that a user can put right."""

from msgspec import Struct

REFUSED, MALFORMED, USAGE, CANNOT_TELL = 1, 2, 3, 4


class EdiktError(Exception):
    """Anything a user can put right. `main` prints it once and exits with `code`."""

    def __init__(self, message: str, code: int = MALFORMED) -> None:
        super().__init__(message)
        self.code = code


class Problem(Struct, frozen=True):
    """A fault in a file that a decision reads."""

    file: str
    line: int
    cause: str
    blocks: bool = True
    commit: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


class MalformedError(EdiktError):
    def __init__(self, file: str, line: int, cause: str) -> None:
        self.problem = Problem(file, line, cause)
        super().__init__(str(self.problem))
