"""Errors by who has to act: the sender of an item, the operator, or nobody."""


class FineventsError(Exception):
    """A failure with a one-line message that is fit to show without a traceback."""


class BadInputError(FineventsError, ValueError):
    """The item or file itself is at fault; trying again cannot help."""


class SetupError(FineventsError):
    """Settings, credentials, the schema or the bundle are wrong; an operator has to act."""


class UnavailableError(FineventsError):
    """A dependency is down or silent; the same call may succeed later."""
