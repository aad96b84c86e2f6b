"""All printing and asking goes through here, so that no text can steer the terminal."""

import copy
import os
import re
import select
import sys
import termios
from collections.abc import Callable
from io import TextIOWrapper
from typing import Self

from rich.console import Console
from rich.text import Text

MAX_MISTAKES = 5
POLL_SECONDS = 0.25

# Control characters other than tab and newline, and those that reorder or hide text.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)

Part = str | tuple[str, str]
"""Text, or text and its style."""


class NoAnswer(Exception):
    """The input has ended, or the person has put the question off."""


class Withdrawn(Exception):
    """The question was settled elsewhere while it waited here."""


def inert(text: str) -> str:
    """The text with whatever a terminal would act on spelt out, as in ``\\x1b``."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


class Terminal:
    def __init__(self) -> None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        self.console = Console(markup=False, emoji=False, highlight=False)
        self.is_interactive = sys.stdin is not None and sys.stdin.isatty()
        self._unread = b""
        self._label = Text()

    def labelled(self, label: str) -> Self:
        """The same screen, for printing only, with a label before every line."""
        twin = copy.copy(self)
        twin._label = Text(f"  [{inert(label)}]", "cyan")
        return twin

    def say(self, *parts: Part, end: str = "\n") -> None:
        """Print a line unwrapped, so that a command or an id in it can be copied."""
        safe = [inert(p) if isinstance(p, str) else (inert(p[0]), p[1]) for p in parts]
        self.console.print(Text.assemble(self._label, *safe), end=end, soft_wrap=True)

    def warn(self, message: str) -> None:
        self.say((f"! {message}", "yellow"))

    def quote(self, text: str, style: str = "", *, last_lines: int = 0) -> None:
        """Print someone else's words behind a bar, where they cannot pass for ours."""
        lines = inert(text).strip("\n").split("\n") if text.strip() else []
        if 0 < last_lines < len(lines):
            lines = [f"… {len(lines) - last_lines:,} earlier lines", *lines[-last_lines:]]
        width = max(self.console.width - self._label.cell_len - 4, 20)
        for line in lines:
            for piece in Text(line).wrap(self.console, width):
                self.say(("  │ ", "dim"), (piece.plain.rstrip(), style))

    def ask(self, prompt: str, is_open: Callable[[], bool] = lambda: True) -> str:
        if self.is_interactive:
            # Keys pressed before the question appeared are not an answer to it.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        self.say((prompt, "bold"), " ", end="")
        try:
            answer = self._read_line(is_open)
        except (NoAnswer, Withdrawn, KeyboardInterrupt):
            self.say()
            raise
        if not self.is_interactive:
            self.say(answer)
        return answer

    def choose(self, *choices: str, is_open: Callable[[], bool] = lambda: True) -> str:
        """One of ``choices``, named by its first letters. There is never a default."""
        menu = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
        for _ in range(MAX_MISTAKES):
            answer = self.ask(f"{menu}?", is_open).lower()
            for choice in choices:
                if answer and choice.startswith(answer):
                    return choice
            self.say(f"Answer with one of: {', '.join(choice[0] for choice in choices)}.")
        raise NoAnswer

    def _read_line(self, is_open: Callable[[], bool]) -> str:
        if sys.stdin is None:
            raise NoAnswer
        while b"\n" not in self._unread:
            if not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
                if not is_open():
                    raise Withdrawn
            elif data := os.read(sys.stdin.fileno(), 4096):
                self._unread += data
            elif self._unread:
                break
            else:
                raise NoAnswer
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").strip()
