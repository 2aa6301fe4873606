"""Errors that a user is told about in one message, with no traceback."""


class InputError(Exception):
    """A file, folder or name cannot be used. The message names the cause."""


class CheckerError(Exception):
    """The checker itself failed. This says nothing about the answer."""


class LoadError(Exception):
    """A learner's SQL or template failed, at a line of their text if that is known."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message, line)
        self.message = message
        self.line = line

    def explain(self, text: str) -> str:
        """The message, followed by the line of `text` that it is about."""
        lines = text.split("\n")
        if self.line is None or not 0 < self.line <= len(lines):
            return self.message
        return f"{self.message}\nLine {self.line}: {lines[self.line - 1].strip()[:200]}"

    def __str__(self) -> str:
        return self.message
