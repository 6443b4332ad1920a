"""The error that the command shows as one message, with no traceback."""


class CommandError(Exception):
    """Bad input. The message says what was found, what was needed, and what to do."""
