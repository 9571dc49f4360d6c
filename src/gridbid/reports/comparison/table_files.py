"""One table as CSV, Markdown and LaTeX. Whatever a user named stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's end, LaTeX would read these as options of the line break.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def to_csv(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def inert(cell: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in (headers, *rows))
    return text.getvalue()


def to_markdown(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return (
            "| "
            + " | ".join(re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(cell.split())) for cell in cells)
            + " |\n"
        )

    return line(headers) + "|---" + "|---:" * (len(headers) - 1) + "|\n" + "".join(map(line, rows))


def to_latex(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return (
            " & ".join(
                "".join(LATEX.get(character, character) for character in " ".join(cell.split())) for cell in cells
            )
            + " \\\\\n"
        )

    body = f"\\hline\n{line(headers)}\\hline\n{''.join(map(line, rows))}\\hline\n"
    return f"\\begin{{tabular}}{{l{'r' * (len(headers) - 1)}}}\n{body}\\end{{tabular}}\n"
