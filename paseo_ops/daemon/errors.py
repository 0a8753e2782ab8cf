"""What can go wrong with the daemon, told apart by what the caller may conclude."""

from paseo_ops.errors import OpsError


class DaemonError(OpsError):
    pass


class Unreachable(DaemonError):
    """The daemon could not be reached, so the request was not sent."""


class NotConnected(Unreachable):
    def __init__(self) -> None:
        super().__init__("The daemon is not connected.")


class BadAddress(Unreachable):
    pass


class PasswordRefused(Unreachable):
    pass


class Rejected(DaemonError):
    """The daemon answered no. The text is its own."""


class AlreadyAnswered(Rejected):
    """The permission request is no longer pending."""

    def __init__(self, behavior: str | None) -> None:
        super().__init__("The request was already answered or withdrawn.")
        self.behavior = behavior
        """Either "allow" or "deny", if the request's resolution is known."""


class NoReply(DaemonError):
    """The request was sent and no usable reply came, so it may or may not have been carried out."""
