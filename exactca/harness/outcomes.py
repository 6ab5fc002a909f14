"""Tables of rows with a result: pass, fail, or nothing for a row that has yet to run."""

from collections.abc import Sequence
from dataclasses import replace

from exactca.formats.arrays import Reading, interpret
from exactca.formats.levels import ProblemLike, Strength, as_problem
from exactca.formats.tables import Rows, read_table, write_table
from exactca.model.errors import InputError
from exactca.runtime.files import FilePath

_HEADINGS = ("result", "outcome", "verdict", "status")
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("pass", "passed", "ok"), True),
    **dict.fromkeys(("fail", "failed", "error"), False),
    "": None,
}


def read_outcomes(
    path: FilePath, model: ProblemLike | None, strength: Strength
) -> tuple[Reading, list[bool | None]]:
    table = read_table(path)
    passed: list[bool | None] = [None] * len(table.rows)
    names = [name.lower() for name in table.header]
    if found := [i for heading in _HEADINGS[::-1] for i, n in enumerate(names) if n == heading]:
        at = found[-1]
        for i, (row, place) in enumerate(zip(table.rows, table.places[1:], strict=True)):
            if row[at].lower() not in _WORDS:
                raise InputError(
                    f"{path}, {place}: the {names[at]} is {row[at]!r}; write pass or fail, or "
                    "leave it empty; if this column is a factor, add one named result"
                )
            passed[i] = _WORDS[row[at].lower()]
        header, *rows = (row[:at] + row[at + 1 :] for row in (table.header, *table.rows))
        table = replace(table, header=header, rows=rows, headed=True)
    reading = interpret(table, None if model is None else as_problem(model, strength), strength)
    return reading, passed + [None] * (len(reading.array) - len(passed))


def write_outcomes(
    columns: Sequence[str], rows: Rows, passed: Sequence[bool | None], path: FilePath
) -> None:
    words = {True: "pass", False: "fail", None: None}
    marked = [[*row, words[good]] for row, good in zip(rows, passed, strict=True)]
    write_table([*columns, "result"], marked, path)
