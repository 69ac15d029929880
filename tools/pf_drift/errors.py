"""The error that the command line prints as one line, with exit status 2."""


class UsageError(Exception):
    """The command cannot go on, for a reason that its user can put right."""
