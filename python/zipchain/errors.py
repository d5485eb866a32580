"""An exception for each exit code of the command line, with the same message."""


class Error(Exception):
    """The base of zipchain's exceptions. The table is as it was, but for CommitUnknownError."""

    exit_code: int
    reason: str


class FailedError(Error):
    """I/O failed, a file is damaged, or the table is of a newer format."""

    exit_code = 1
    reason = "failed"


class CommitUnknownError(FailedError):
    """The commit may be there or not. The table is whole, and the same call again is safe."""

    reason = "commit_unknown"


class DisconnectedError(FailedError):
    """A server cannot be reached, turns the login down, or was lost. Trying again may help."""

    reason = "disconnected"


class WrongCallError(Error, ValueError, TypeError):
    """The arguments make no sense, whatever the input holds: an unknown keyword is one."""

    exit_code = 2
    reason = "wrong_call"


class RefusedError(Error):
    """The input breaks a rule of the table. Trying again will not help."""

    exit_code = 3
    reason = "refused"


class MissingInputError(RefusedError):
    """The input has not come, or has no _SUCCESS yet. Trying again later may help."""

    reason = "missing_input"


class LostRaceError(Error):
    """Other writers kept committing first. It is safe to try again."""

    exit_code = 4
    reason = "lost_race"


def for_exit_code(code: int, reason: str = "") -> type[Error]:
    """The exception that stands for an exit code."""
    for kind in (CommitUnknownError, DisconnectedError, MissingInputError):
        if reason == kind.reason:
            return kind
    return {2: WrongCallError, 3: RefusedError, 4: LostRaceError}.get(code, FailedError)
