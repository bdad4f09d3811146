"""Draws results as plain text, and as HTML for notebooks. All text passes through `escape` here, and nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

# A longer table is cut when it is drawn. to_pandas has every row.
MOST_ROWS = 30


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def percent(share: float | None) -> str:
    """Writes a share with the digits that it needs, so that only 0 and 1 look certain."""
    if share is None:
        return ""
    if 0 < share < 0.001:
        return f"{share * 100:.2g}%"
    return "over 99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def cell(value: Any) -> str:
    return "NULL" if value is None else str(value)


@dataclass
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # A size for each row, which the HTML draws as a bar.
    bars: Sequence[float | None] = ()

    def _rest(self) -> list[str]:
        return [f"and {len(self.rows) - MOST_ROWS:,} more"] if len(self.rows) > MOST_ROWS else []

    def text(self) -> str:
        rows = [[_printable(text) for text in row] for row in [self.header, *self.rows[:MOST_ROWS]]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join("  " + line for line in lines + self._rest())

    def html(self) -> str:
        rows = [_cells("th", self.header)]
        for i, row in enumerate(self.rows[:MOST_ROWS]):
            rows.append(_cells("td", row) + self._bar(i))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table>{body}</table>" + "".join(map(_paragraph, self._rest()))

    def _bar(self, row: int) -> str:
        sizes = [size or 0 for size in self.bars[:MOST_ROWS]]
        if not any(sizes):
            return ""
        width = 120 * abs(sizes[row]) / max(map(abs, sizes))
        colour = "#d9822b" if sizes[row] < 0 else "#4c78a8"
        return f'<td><div style="width:{width:.0f}px;height:0.8em;background:{colour}"></div></td>'


@dataclass
class Card:
    title: str
    tables: Sequence[Table] = ()
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        tables = "\n\n".join(table.text() for table in self.tables if table.rows)
        return "\n".join(filter(None, [_printable(self.title), tables, *map(_printable, self.notes)]))

    def html(self) -> str:
        tables = "".join(table.html() for table in self.tables if table.rows)
        notes = "".join(map(_paragraph, self.notes))
        # These classes keep notebooks from typesetting what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self.title)}</b></p>{tables}{notes}</div>'


def _cells(tag: str, texts: Sequence[str]) -> str:
    return "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in texts)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _printable(text: str) -> str:
    """Keeps a value's control characters from acting on a terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
