"""Array files. docs/arrays.md describes the formats, and what is inferred from a file."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from exactca.formats.delimited import delimited_text
from exactca.formats.levels import ProblemLike, Strength, as_problem
from exactca.formats.matching import Matcher
from exactca.formats.published import Heading, parse_published
from exactca.formats.sheet import Sheet
from exactca.formats.spelling import FREE_MARKS
from exactca.formats.tables import (
    SUFFIXES,
    Table,
    cell_writer,
    format_sheet,
    parse_table,
    read_text,
    write_formatted,
)
from exactca.formats.tables import require_format as require_format
from exactca.model.array import FREE, Array
from exactca.model.problem import Column, Problem
from exactca.runtime.files import FilePath


@dataclass(frozen=True)
class Reading:
    array: Array
    remarks: tuple[str, ...]  # what was inferred or left out, for the user to see


def write_array(array: Array, path: FilePath) -> None:
    write_formatted(path, partial(_array_text, array))


def format_array(array: Array) -> str:
    """The array in aligned columns under its header, with no final line break."""
    return _array_text(array, ".txt").removesuffix("\n")


def read_array(
    path: FilePath, problem: ProblemLike | None = None, strength: Strength = None
) -> Array:
    """The array in a file, which need not be covering. `load_array` also gives the remarks."""
    if problem is None:
        return load_array(path, None, strength).array
    problem = as_problem(problem, strength)
    return Array(problem, load_array(path, problem).array.cells)


def load_array(
    path: FilePath, problem: Problem | None = None, strength: Strength = None
) -> Reading:
    text, suffix = read_text(path), Path(path).suffix.lower()
    if problem is not None:
        text = _with_quoted_header(text, [column.name for column in problem.columns])
    plain = suffix == ".txt" or suffix not in SUFFIXES
    if plain and (published := parse_published(text, str(path))):
        return interpret(published[0], problem, strength, published[1])
    return interpret(parse_table(text, str(path)), problem, strength)


def interpret(
    table: Table, problem: Problem | None, strength: Strength, heading: Heading | None = None
) -> Reading:
    heading = heading or Heading(strength=_stated_strength(table))
    matcher = Matcher(table, heading)
    if problem is None:
        array = matcher.inferred(strength)
    else:
        # A model's reader has turned the strength into groups if some columns need less.
        array = matcher.matched(problem if problem.groups else as_problem(problem, strength))
    remarks = [f"skipped the title {title!r}" for title in table.titles if title[:1] != "#"]
    if strength is None and heading.strength not in (None, array.problem.strength):
        remarks.append(f"the file states strength {heading.strength}; give -t to use it")
    return Reading(array, (*remarks, *matcher.remarks))


def _with_quoted_header(text: str, names: list[str]) -> str:
    """PICT prints a name that holds a tab as it is."""
    header = "\t".join(names) + "\n"
    if header.count("\t") < len(names) or not text.startswith(header):
        return text
    return delimited_text(Sheet.of([names]), "\t") + text.removeprefix(header)


def _stated_strength(table: Table) -> int | None:
    """From our own JSON, or from the comments that ACTS writes."""
    if type(stated := table.about.get("strength")) is int:
        return stated
    match = re.search(r"Degree of interaction coverage: *(\d{1,9})", "\n".join(table.titles))
    return int(match[1]) if match else None


def _array_text(array: Array, suffix: str) -> str:
    text, texts = cell_writer(suffix), []
    for column, symbols in zip(array.problem.columns, array.cells.T.copy(), strict=True):
        is_held = np.zeros(len(column.values) + 1, np.bool_)
        is_held[symbols] = True
        # A value that no row holds must not widen its column, so the name stands in for it.
        values = (*column.values, _free_mark(column, null=suffix == ".json"))
        held = [v if there else column.name for v, there in zip(values, is_held, strict=True)]
        texts.append(list(map(text, [column.name, held[FREE], *held[:FREE]])))
    sheet = Sheet(texts, array.cells + 2)  # past the name and the free mark
    return format_sheet(sheet, suffix, strength=array.problem.strength)


def _free_mark(column: Column, null: bool) -> str | None:
    """The first mark that is not itself a value of the column."""
    values = set(column.values)
    if null and "" not in values:
        return None
    return next((mark for mark in FREE_MARKS if mark not in values), None)
