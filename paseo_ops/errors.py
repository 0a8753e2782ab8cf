"""The root of every error that is written for a person to read."""

OWN_FAULT = "paseo-ops hit a fault of its own. The server's log has the details."
"""Shown in place of any error that is not an OpsError, whose text could hold anything."""


class OpsError(Exception):
    """Its text is a plain sentence that names the cause, and is safe to show and to log."""


class Refusal(OpsError):
    """What was asked is not allowed, not valid or no longer applies. Nothing was changed."""
