"""The root of every error that is written for a person to read."""


class OpsError(Exception):
    """Its text is a plain sentence that names the cause, and is safe to show and to log."""


class Refusal(OpsError):
    """What was asked is not allowed, not valid or no longer applies. Nothing was changed."""
