"""Lines and tables, plain or in Markdown, in which other people's names stay text."""

import re
from collections.abc import Callable, Sequence

Quote = Callable[[str], str]  # how a name is shown: `str` in text, and `code` in Markdown


def printable(text: str) -> str:
    """Spell out line ends and control codes, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def first_word(text: str) -> str:
    """As much of a command as a message may repeat, since the rest may hold a secret."""
    return re.sub(r"(?s)[=\s].*", "...", text)


def count_seeds(count: int) -> str:
    return f"{count} seed{'s' * (count != 1)}"


def lines_to_text(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))


def align(rows: Sequence[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def code(text: str) -> str:
    """A name as a code span, where no link, mention, tag or emphasis takes effect."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " if "`" in text else ""
    return f"{fence}{space}{printable(text)}{space}{fence}" if text else ""


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    escaped = [[str(cell).replace("|", r"\|") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)
