"""Errors that a user is told about in one message, with no traceback."""


class InputError(Exception):
    """A file, folder or name cannot be used. The message names the cause."""


class CheckerError(Exception):
    """The checker itself failed. This says nothing about the answer."""


class Unchecked(CheckerError):
    """This machine lacks something that the check needs. The message says what."""


class LoadError(Exception):
    """A learner's SQL or template failed, at a line of their text if that is known."""

    def __init__(self, message: str, line: int | None = None, *remarks: str) -> None:
        super().__init__(message, line, *remarks)
        self.message, self.line, self.remarks = message, line, remarks

    def explain(self, text: str) -> str:
        """The message, the line of `text` that it is about, and any remarks on that line."""
        quoted = text.split("\n")[self.line - 1 : self.line] if self.line else []
        place = [f"Line {self.line}: {line.strip()[:200]}" for line in quoted if line.strip()]
        return "\n".join(filter(None, [self.message, *place, *self.remarks]))

    def __str__(self) -> str:
        return self.message
