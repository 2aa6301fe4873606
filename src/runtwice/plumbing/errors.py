"""The one error a learner's SQL or template can raise."""


class LoadError(Exception):
    """A message for the learner, and the line of their text that caused it, if known."""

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
