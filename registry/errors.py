from ..signals import JudderError


class NotFound(JudderError):
    """No alert, fault, motor or entry goes by that name."""


class Refused(JudderError):
    """A decision that would do harm, or that makes no sense."""


class Doubtful(Refused):
    """A label that the signal speaks against. It can be forced."""


class Conflict(JudderError):
    """Somebody else decided first."""


class StoreUnavailable(JudderError):
    """The store cannot be reached or written. A write that raised this may still have landed."""


class StoreUnusable(JudderError):
    """The store is there, but this program must not go on with it."""
