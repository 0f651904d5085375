"""Messages on standard error."""

from rich.console import Console


class Terminal(Console):
    def __init__(self, quiet: bool = False) -> None:
        super().__init__(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True, quiet=quiet
        )

    def say(self, text: str) -> None:
        """A file's name, or a server's words, may hold a terminal's control codes."""
        self.print("".join(c if c.isprintable() else "?" for c in text))
