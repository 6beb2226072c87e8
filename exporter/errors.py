"""Errors that reach the user as one line: the cause, then the remedy."""


class ExporterError(Exception):
    """The command could not do its job."""

    exit_status = 1


class UsageError(ExporterError):
    """The call or the configuration is wrong."""

    exit_status = 2
