"""Rows of text parted by commas, tabs or spaces, and back."""

import csv
import io
import re
from collections import Counter
from functools import cache

from rich.cells import cell_len

from exactca.formats.markup import Record
from exactca.model.errors import InputError

_DELIMITERS = "\t,;|"
# What a spreadsheet would run gets an apostrophe. Numbers, and options such as -v, need none.
_FORMULA = re.compile(r"'*\s*([=@].*\w|[+-].*[(|!])", re.DOTALL)


def delimited_text(rows: list[list[str]], delimiter: str) -> str:
    # Outside tools read TSV with no quoting, so there a comma goes bare unless it stands alone.
    special = re.compile(
        r'^$|^"|[\t\r\n]' if delimiter == "\t" and rows[0][1:] else r'^$|[\t\r\n",;|]'
    )
    written = cache(lambda cell: _quoted("'" + cell if _FORMULA.match(cell) else cell, special))
    return "".join(delimiter.join(map(written, row)) + "\n" for row in rows)


def aligned_text(rows: list[list[str]]) -> str:
    special = re.compile(r'^$|[\s",;|]')
    written = cache(lambda cell: _quoted(cell, special))
    return in_columns([list(map(written, row)) for row in rows])


def in_columns(rows: list[list[str]]) -> str:
    """Pads the cells and quotes none, so this text is for people only."""
    padded = []
    for column in zip(*rows, strict=True):
        width = max(map(cell_len, set(column)))
        pads = {cell: cell + " " * (width - cell_len(cell)) for cell in set(column)}
        padded.append(map(pads.__getitem__, column))
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True))


def delimited_records(text: str, usual: str, place: str) -> list[Record]:
    """The rows that are not blank. `usual` is the delimiter that the file's suffix promises."""
    delimiter = _delimiter(text, usual)
    lines = io.StringIO(text).readlines()
    if delimiter == " ":
        lines = [
            re.sub(r'("[^"]*")|[^\S\n]+', lambda m: m[1] or " ", x.strip()) + "\n" for x in lines
        ]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records, start = [], 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if (
                reader.line_num > start
                and "".join(lines[start - 1 : reader.line_num]).count('"') % 2
            ):
                raise csv.Error("a cell runs on over several lines")
            if any(cells) or '""' in lines[start - 1]:
                records.append((start, cells if delimiter == " " else list(map(_unguarded, cells))))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{place}, line {start}: {error}; is a quote left open?") from error
    return records


def _delimiter(text: str, usual: str) -> str:
    """The mark that parts the most lines into equally many cells."""
    lines = re.sub(r'"[^"]*"', "_", text[:100_000]).split("\n")
    lines = [line.strip(" ") for line in lines if line.strip()]

    def agreement(mark: str) -> int:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return max(counts.values(), default=0)

    if usual != " ":
        return max(usual + _DELIMITERS, key=agreement)
    best = max(_DELIMITERS, key=agreement)  # spaces also follow commas, so they come last
    return best if 2 * agreement(best) > len(lines) else " "


def _quoted(cell: str, special: re.Pattern[str]) -> str:
    return '"' + cell.replace('"', '""') + '"' if special.search(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
