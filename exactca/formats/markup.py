"""Rows of text as Markdown and LaTeX tables, and back. Whatever a cell holds stays text."""

import re
from collections.abc import Callable
from functools import cache

from exactca.formats.sheet import Sheet

Record = tuple[int, list[str]]  # a row, with the line on which it starts

_MARKDOWN = {mark: "\\" + mark for mark in "\\|*_`[]<>&~$"} | {"\n": "<br>"}
_LATEX = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": r"\newline{}",
    "--": "{-}{-}",  # or it prints as one dash
    "[": "{[}",  # these two would join the line break before them
    "*": "{*}",
}


def markdown_escaped(text: str) -> str:
    return _replace(text, _MARKDOWN)


def latex_escaped(text: str) -> str:
    return _replace(text, _LATEX)


def markdown_text(sheet: Sheet) -> str:
    header, *body = sheet.mapped(markdown_escaped).lines(" | ")
    rule = " | ".join(["---"] * len(sheet.texts))
    return "".join(f"| {line} |\n" for line in (header, rule, *body))


def markdown_records(text: str) -> list[Record]:
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if "|" in line]
    if len(lines) > 1 and re.fullmatch(r"[-\s|:]*", lines[1][1]):
        del lines[1]  # the rule under the header
    cells = _splitter("|", _MARKDOWN)
    return [(number, cells(line.removeprefix("|"))) for number, line in lines]


def latex_text(sheet: Sheet) -> str:
    header, *body = (line + r" \\" for line in sheet.mapped(latex_escaped).lines(" & "))
    begin = r"\begin{tabular}{" + "l" * len(sheet.texts) + "}"
    lines = [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def latex_records(text: str) -> list[Record]:
    records, cells = [], _splitter("&", _LATEX)
    for number, line in enumerate(text.split("\n"), 1):
        line = re.sub(r"%(?<!\\%).*|\\(hline|toprule|midrule|bottomrule)", "", line).strip()
        if line.endswith(r"\\") or re.search(r"(?<!\\)&", line):
            records.append((number, cells(line.removesuffix(r"\\") + "&")))
    return records


def _splitter(separator: str, escapes: dict[str, str]) -> Callable[[str], list[str]]:
    """Splits a line in which a separator follows each cell; the last may go without."""
    cell = re.compile(rf"(?!$)((?:\\.|[^{separator}])*)[{separator}]?")
    marks = {escaped: mark for mark, escaped in escapes.items()}
    plain = cache(lambda text: _replace(text.strip(), marks))

    def cells(line: str) -> list[str]:
        if "\\" in line or not line:
            return list(map(plain, cell.findall(line)))
        return list(map(plain, line.removesuffix(separator).split(separator)))

    return cells


def _replace(text: str, swaps: dict[str, str]) -> str:
    if text.isalnum():
        return text
    return re.sub("|".join(map(re.escape, swaps)), lambda found: swaps[found[0]], text)
