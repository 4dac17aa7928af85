class JudderError(Exception):
    """A mistake that a user can mend. The message is one line that names the cause."""


class BadSignal(JudderError):
    """Signal, or what describes it, cannot be judged."""
