"""What can go wrong with Google, told apart by what a sync does next."""

from paseo_ops.errors import OpsError


class GoogleError(OpsError):
    """The sync stops. The call may have been carried out."""


class NotAllowed(GoogleError):
    """The sync stops, and the call was not carried out."""


class Throttled(NotAllowed):
    """The next sync waits longer each time."""


class TaskError(GoogleError):
    """The sync goes on with the next task. The call may have been carried out."""


class TaskRefused(TaskError):
    """The call was not carried out."""


class Missing(TaskRefused):
    pass


class Outdated(TaskRefused):
    """The task changed after it was read."""
