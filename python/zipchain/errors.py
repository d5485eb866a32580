"""An exception for each exit code of the command line, with the same message."""


class Error(Exception):
    """The base of zipchain's exceptions. The table is as it was, unless the message says not."""

    exit_code: int


class FailedError(Error):
    """I/O failed, a file is damaged, or the table is of a newer format."""

    exit_code = 1


class WrongCallError(Error, ValueError):
    """The arguments make no sense, whatever the input holds."""

    exit_code = 2


class RefusedError(Error):
    """The input breaks a rule of the table. Trying again will not help."""

    exit_code = 3


class LostRaceError(Error):
    """Other writers kept committing first. It is safe to try again."""

    exit_code = 4


def for_exit_code(code: int) -> type[Error]:
    """The exception that stands for an exit code."""
    return {2: WrongCallError, 3: RefusedError, 4: LostRaceError}.get(code, FailedError)
