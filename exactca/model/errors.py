"""The ways in which a call ends without an answer."""


class InputError(ValueError):
    """Bad input. The message gives the place, the cause and the likely fix."""


class TooLarge(InputError):
    """The problem is sound, but past a stated limit of the method that was asked for."""


class InvalidProof(Exception):
    """A certificate does not prove what it says."""


class SelfCheckError(RuntimeError):
    """Two parts of exactca disagree, so one of them is wrong and nothing is reported."""


class OutOfTime(Exception):
    """A clock ran out or was stopped. It means "unknown", never "none"."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a call; `result` is the best that was known by then."""

    def __init__(self, result: object) -> None:
        super().__init__()
        self.result = result


class NotSaved(InputError):
    """The certificate could not be written; `result` is what the search found."""

    def __init__(self, message: str, result: object) -> None:
        super().__init__(message)
        self.result = result
