"""Errors that a user can act on. Each message is one line that names the cause."""


class CofaultError(Exception):
    """Base of every error that cofault raises on purpose."""


class InputError(CofaultError, ValueError):
    """Telemetry, labels or options that cannot be used as they are."""


class ModelFileError(CofaultError):
    """A model file that cannot be read or written."""
