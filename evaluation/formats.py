"""Tables as Markdown and LaTeX. Whatever a user named stays text in both."""

import re

from .marks import HIGHER, LOWER, Column, Entry, in_parts

ARROWS = {HIGHER: " ↑", LOWER: " ↓", "": ""}
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$",
    "↑": r"$\uparrow$", "↓": r"$\downarrow$", "×": r"$\times$",
    "[": "{[}", "*": "{*}", **{mark: "\\" + mark for mark in "&%$#_{}"},
}  # fmt: skip
_LINE = 84
"""About so many characters of a footnote's size fit on a line of LaTeX's article class."""
_GAP = 3


def one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def heading_of(column: Column) -> str:
    return column.heading + ARROWS[column.better]


def rows_of(columns: list[Column]) -> list[tuple[Entry, ...]]:
    return list(zip(*(column.entries for column in columns), strict=True))


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", one_line(text))


def markdown_table(columns: list[Column]) -> str:
    def written(entry: Entry) -> str:
        text = f"**{markdown(entry.text)}**" if entry.is_best else markdown(entry.text)
        return text + entry.interval + markdown(entry.stars)

    lines = [
        [markdown(heading_of(column)) for column in columns],
        ["---:" if column.is_numeric else "---" for column in columns],
        *(map(written, row) for row in rows_of(columns)),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def latex(text: str) -> str:
    return "".join(_LATEX.get(mark, mark) for mark in one_line(text))


def _latex_entry(entry: Entry, column: Column) -> str:
    text = latex(entry.text)
    if column.is_numeric:
        text = re.sub("^-", "$-$", text)
    if entry.is_best:
        text = rf"\textbf{{{text}}}"
    text += latex(entry.interval)
    if column.most_stars:  # unseen stars keep the digits of a column in line
        unseen = "*" * (column.most_stars - len(entry.stars))
        text += rf"$^{{{entry.stars}\phantom{{{unseen}}}}}$"
    return text


def _fits_a_page(columns: list[Column]) -> bool:
    def width(column: Column) -> int:
        lengths = [len(entry.text + entry.interval) for entry in column.entries]
        widest = max(lengths, default=0) + column.most_stars
        return max(widest, len(heading_of(column))) + _GAP

    return sum(map(width, columns)) <= _LINE


def latex_table(columns: list[Column], caption: str) -> str:
    """In the style of booktabs. A table that is wider than a page goes on below itself."""
    lines = [r"\begin{table}[htbp]", r"\centering\footnotesize", rf"\caption{{{latex(caption)}}}"]
    for part in in_parts(columns, _fits_a_page):
        head = [latex(heading_of(column)) for column in part]
        body = [map(_latex_entry, row, part, strict=True) for row in rows_of(part)]
        first, *rest = [" & ".join(row) + r" \\" for row in (head, *body)]
        sides = "".join("r" if column.is_numeric else "l" for column in part)
        lines += [r"\smallskip", rf"\begin{{tabular}}{{{sides}}}", r"\toprule", first, r"\midrule"]
        lines += [*rest, r"\bottomrule", r"\end{tabular}\par"]
    return "\n".join([*lines, r"\end{table}"])
