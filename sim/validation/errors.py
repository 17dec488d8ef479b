"""What the library raises and warns of."""


class InputError(ValueError):
    """Input that cannot be run. It prints as one line: the field, then the cause."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(field, cause)
        self.field = field
        self.cause = cause

    def __str__(self) -> str:
        line = f"{self.field}: {self.cause}" if self.field else self.cause
        # Keys and file names come from the user, and may hold line breaks or terminal codes.
        return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


class StabilityWarning(RuntimeWarning):
    """The learning rate is high enough for the risk to grow without bound."""
