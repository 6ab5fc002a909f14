"""What a comparison asks, and files that list such questions."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from exactca.formats.levels import as_problem
from exactca.formats.tables import read_table
from exactca.model.errors import InputError
from exactca.model.problem import Problem
from exactca.runtime.files import FilePath


@dataclass(frozen=True)
class Question:
    """Has this problem an array of at most this many rows?"""

    problem: Problem
    rows: int
    source: str = ""  # the file of a model, since two models can have one notation

    def __post_init__(self) -> None:
        if self.rows < 1:
            raise InputError(f"an array cannot have {self.rows} rows; give at least 1")

    @property
    def name(self) -> str:
        name = self.problem.array_name(self.rows)
        return f"{self.source}: {name}" if self.source else name


def read_cases(path: FilePath, tiers: Collection[int | str] = ()) -> list[Question]:
    """The lines of a table with the columns N, t, k and v; given tiers, only the lines of those."""
    table = read_table(path)
    header = [name.lower() for name in table.header]
    for name in ["N", "t", "k", "v", *(["tier"] if tiers else [])]:
        if header.count(name.lower()) != 1:
            raise InputError(
                f"{path} needs one column {name}; its header is {', '.join(table.header)}"
            )
    questions, unseen = [], set(map(str, tiers))
    for place, row in zip(table.places[1:], table.rows, strict=True):
        case = dict(zip(header, row, strict=True))
        if not tiers or case["tier"] in map(str, tiers):
            unseen.discard(case.get("tier", ""))
            try:
                rows, strength, width, level = (_whole(case[name]) for name in "ntkv")
                questions.append(Question(as_problem(f"{level}^{width}", strength), rows))
            except InputError as error:
                raise InputError(f"{path}, {place}: {error}") from error
    if unseen:
        raise InputError(f"{path} has no case of tier {min(unseen)}")
    return questions


def _whole(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,9})(\.0+)?", text)):
        raise InputError(f"{text!r} is not a whole number")
    return int(match[1])
