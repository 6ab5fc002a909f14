"""Rows of text as Markdown and LaTeX tables, and back. Whatever a cell holds stays text."""

import re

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


def markdown_text(rows: list[list[str]]) -> str:
    header, *body = (list(map(markdown_escaped, row)) for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))


def markdown_records(text: str) -> list[Record]:
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if "|" in line]
    if len(lines) > 1 and re.fullmatch(r"[-\s|:]*", lines[1][1]):
        del lines[1]  # the rule under the header
    return [(n, _cells(line.removeprefix("|"), "|", _MARKDOWN)) for n, line in lines]


def latex_text(rows: list[list[str]]) -> str:
    header, *body = (" & ".join(map(latex_escaped, row)) + r" \\" for row in rows)
    begin = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    lines = [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def latex_records(text: str) -> list[Record]:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        line = re.sub(r"(?<!\\)%.*|\\(hline|toprule|midrule|bottomrule)", "", line).strip()
        if line.endswith(r"\\") or re.search(r"(?<!\\)&", line):
            records.append((number, _cells(line.removesuffix(r"\\") + "&", "&", _LATEX)))
    return records


def _cells(line: str, separator: str, escapes: dict[str, str]) -> list[str]:
    """Splits a line in which a separator follows each cell; the last may go without."""
    cells = re.findall(rf"(?!$)((?:\\.|[^{separator}])*)[{separator}]?", line)
    plain = {escaped: mark for mark, escaped in escapes.items()}
    return [_replace(cell.strip(), plain) for cell in cells]


def _replace(text: str, swaps: dict[str, str]) -> str:
    if text.isalnum():
        return text
    return re.sub("|".join(map(re.escape, swaps)), lambda found: swaps[found[0]], text)
