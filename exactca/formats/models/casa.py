"""CASA: a model of levels, and a second file of clauses over values numbered across columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from exactca.formats.tables import read_text
from exactca.model.errors import InputError
from exactca.model.problem import Problem
from exactca.model.rules import Factor, Rule, operation
from exactca.runtime.files import FilePath

NO_FILE = "none"  # in place of a constraints file: use none, whatever lies beside the model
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


def read_casa(text: str, name: str, constraints: FilePath | None) -> Problem:
    words = _Words(text, name)
    strength, width = words.number("the strength"), words.number("the number of columns")
    levels = [words.number(f"the level of column {i + 1} of {width}") for i in range(width)]
    words.require_end(f"the {width} level(s) that this CASA model states")
    try:
        problem = Problem.of(levels, strength)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    if constraints is None:
        constraints, remarks = _beside(Path(name))
        problem = replace(problem, remarks=remarks)
    if constraints == NO_FILE:
        return problem
    return problem.constrained(*_rules(_Words(read_text(constraints), str(constraints)), problem))


def _rules(words: _Words, problem: Problem) -> Iterator[Rule]:
    count = words.number("the number of clauses")
    for clause in range(1, count + 1):
        length, place, terms = words.number(f"clause {clause} of {count}"), words.place, []
        for _ in range(length):
            sign, point = words.take("[-+]", "a sign, + or -"), words.number("a value's number")
            if point >= problem.first[-1]:
                raise InputError(
                    f"{words.place}: there is no value {point}; the model's values are numbered "
                    f"0 to {problem.first[-1] - 1}. Is this another model's file?"
                )
            [(column, value)] = problem.described([point]).items()
            terms.append(operation("=" if sign == "+" else "!=", Factor(column), value))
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
