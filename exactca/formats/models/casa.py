"""CASA: a model of levels, and a second file of clauses over values numbered across columns."""

import re
from collections.abc import Iterator
from pathlib import Path

from exactca.formats.models.draft import NO_FILE, Draft, Model, at, text_of, with_remarks
from exactca.model.errors import InputError
from exactca.model.problem import Column
from exactca.model.rules import Rule, operation
from exactca.runtime.files import FilePath

_STRENGTH_IN_NAME = re.compile(r"[-_.]\d+[-_]?way$")  # spins_2way.model has spins.constraints


class _Words:
    """The signs and numbers of a file, in order."""

    def __init__(self, text: str, name: str) -> None:
        lines = enumerate(text.split("\n"), 1)
        self._words = ((n, w) for n, line in lines for w in re.findall(r"[-+]|[^-+\s]+", line))
        self._name = name
        self.place = name

    def take(self, pattern: str, meaning: str) -> str:
        line, word = next(self._words, (0, ""))
        if not word:
            raise InputError(f"{self.place}: the file ends before {meaning}; is it cut short?")
        self.place = f"{self._name}, line {line}"
        if not re.fullmatch(pattern, word):
            raise InputError(f"{self.place}: expected {meaning}, but found {word[:40]!r}")
        return word

    def number(self, meaning: str) -> int:
        return int(self.take("[0-9]{1,18}", meaning))

    def require_end(self, stated: str) -> None:
        for line, _ in self._words:
            raise InputError(f"{self._name}, line {line}: more follows {stated}; correct the count")


def is_casa(text: str) -> bool:
    return re.match(r"\s*[0-9]+\s+[0-9]+(\s|$)", text) is not None


def read_casa(text: str, name: str, constraints: FilePath | None) -> Model:
    words, draft = _Words(text, name), Draft(name)
    strength, width = words.number("the strength"), words.number("the number of columns")
    for column in range(1, width + 1):
        level = words.number(f"the level of column {column} of {width}")
        with at(words.place):
            draft.add(Column(f"c{column}", range(level)))
    words.require_end(f"the {width} level(s) that this CASA model states")
    remarks: tuple[str, ...] = ()
    if constraints is None:
        constraints, remarks = _beside(Path(name))
    files = () if constraints == NO_FILE else (constraints,)
    for file in files:
        draft.rules += _rules(_Words(text_of(file), str(file)), draft)
    return Model(with_remarks(draft.problem(strength), *remarks), files=files)


def _rules(words: _Words, draft: Draft) -> Iterator[Rule]:
    points = [(i, symbol) for i, column in enumerate(draft.columns) for symbol in column.values]
    count = words.number("the number of clauses")
    for clause in range(1, count + 1):
        length, place, terms = words.number(f"clause {clause} of {count}"), words.place, []
        for _ in range(length):
            sign, point = words.take("[-+]", "a sign, + or -"), words.number("a value's number")
            if point >= len(points):
                raise InputError(
                    f"{words.place}: there is no value {point}; the model's values are numbered "
                    f"0 to {len(points) - 1}. Is this another model's file?"
                )
            column, symbol = points[point]
            term = draft.factor(column, tuple(s == symbol for s in draft.columns[column].values))
            terms.append(term if sign == "+" else ~term)
        yield Rule(operation("or", *terms), place)
    words.require_end(f"the {count} clause(s) that the file states")


def _beside(model: Path) -> tuple[FilePath, tuple[str, ...]]:
    """The constraints file of a model, and what the user should know of that choice."""
    try:
        files = sorted(model.parent.iterdir())
    except OSError as error:
        raise InputError(f"cannot look for constraints beside {model}: {error.strerror}") from error
    offered = [file for file in files if ".constraint" in file.name.lower() and file != model]
    if (twin := model.with_suffix(".constraints")) in offered:
        return twin, ()
    fitting = [file for file in offered if _stem(file) == _stem(model)]
    if len(fitting) == 1:
        return fitting[0], (f"the constraints are read from {fitting[0]}",)
    claimed = {_stem(file) for file in set(files) - set(offered)}
    spare = fitting or [file for file in offered if _stem(file) not in claimed]
    if spare:
        raise InputError(
            f"{spare[0]} lies beside {model.name}, and may hold its constraints; "
            f"give --constraints FILE, or --constraints {NO_FILE}"
        )
    return NO_FILE, (f"no constraints file lies beside {model}, so every row is legal",)


def _stem(file: Path) -> str:
    stem = re.sub(r"\.(constraints?|(cit)?model)(\.\w+)?$|\.\w+$", "", file.name.lower(), count=1)
    return _STRENGTH_IN_NAME.sub("", stem)
