"""Feature models in DIMACS CNF. Each variable is a column, and comments give the names."""

import re

from exactca.formats.models.draft import Draft, Model, at, numbered_lines
from exactca.model.errors import InputError
from exactca.model.problem import Column, require_width
from exactca.model.rules import Rule, operation

_VALUES, _ALIASES = ("false", "true"), (("0", 0), ("1", 1))
_NAME = re.compile(r"c\s+([0-9]{1,9})\$?\s+(\S.*)")
_COUNTS = re.compile(r"p\s+cnf\s+([0-9]{1,9})\s+([0-9]{1,9})", re.IGNORECASE)


def is_dimacs(text: str) -> bool:
    return re.search(r"^[ \t]*p[ \t]+cnf\b", text, re.MULTILINE | re.IGNORECASE) is not None


def read_dimacs(text: str, name: str) -> Model:
    draft = Draft(name)
    lines = [(number, line.strip()) for number, line in numbered_lines(text)]
    (first, heading), *body = [each for each in lines if each[1][0] not in "cC"]
    with at(draft.place(first)):
        if not (counts := _COUNTS.fullmatch(heading)):
            raise InputError("expected p cnf VARIABLES CLAUSES; a comment starts with c")
        require_width(width := int(counts[1]))
    names: dict[int, tuple[int, str]] = {}
    for number, line in lines:
        if (match := _NAME.fullmatch(line)) and 1 <= int(match[1]) <= width:
            if int(match[1]) in names:
                raise InputError(f"{draft.place(number)}: variable {match[1]} is named twice")
            names[int(match[1])] = number, match[2]
    for variable in range(1, width + 1):
        number, column = names.get(variable, (first, f"x{variable}"))
        with at(draft.place(number)):
            draft.add(Column(column, _VALUES, aliases=_ALIASES))
    _read_clauses(body, draft)
    if len(draft.rules) != int(counts[2]):
        raise InputError(
            f"{draft.place(first)}: the file states {counts[2]} clause(s) but holds "
            f"{len(draft.rules)}; is it cut short?"
        )
    return Model(draft.problem(), unnamed=tuple(v for v in range(width) if v + 1 not in names))


def _read_clauses(lines: list[tuple[int, str]], draft: Draft) -> None:
    terms, place = [], ""
    for number, line in lines:
        if line == "%":  # SATLIB's files end so
            break
        for word in line.split():
            if not re.fullmatch(r"-?[0-9]{1,9}", word) or abs(int(word)) > len(draft.columns):
                raise InputError(
                    f"{draft.place(number)}: {word[:40]!r} is no literal "
                    f"of the variables 1 to {len(draft.columns)}"
                )
            if literal := int(word):
                terms.append(draft.factor(abs(literal) - 1, (literal < 0, literal > 0)))
                place = place or draft.place(number)
            else:
                draft.rules.append(Rule(operation("or", *terms), place or draft.place(number)))
                terms, place = [], ""
    if terms:
        raise InputError(f"{place}: the last clause does not end in 0; is the file cut short?")
