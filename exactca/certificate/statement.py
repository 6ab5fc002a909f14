"""Builds the problem that an untrusted certificate states."""

from dataclasses import replace
from typing import Any

from exactca.model.errors import InputError, InvalidProof, TooLarge
from exactca.model.logic import Logic
from exactca.model.problem import Column, Group, Problem, Seed, require_width

MAX_POINTS = 1_000_000  # values of all columns together, in a problem that is not plain


def stated_problem(levels: list[int], strength: int, names: Any, model: dict[str, Any]) -> Problem:
    if model and sum(levels) > MAX_POINTS:
        raise TooLarge(f"the model has more than the limit of {MAX_POINTS:,} values")
    try:
        require_width(len(levels))
        problem = _named(Problem.of(levels, 1 if model else strength), names)
        return _with_model(problem, strength, **model) if model else problem
    except InputError as error:
        raise InvalidProof(str(error)) from error


def _named(problem: Problem, names: Any) -> Problem:
    if names is None:
        return problem
    try:
        columns = tuple(Column(name, tuple(values)) for name, values in names)
        named = Problem(columns, problem.strength)
        plain = all(type(x) in (str, int, bool, float) for c in columns for x in c.values)
    except (TypeError, ValueError) as error:
        raise InvalidProof("its names are malformed") from error
    if not plain or named.levels != problem.levels or any(type(c.name) is not str for c in columns):
        raise InvalidProof("its names do not match its levels")
    return named


def _with_model(
    problem: Problem,
    strength: int,
    negative: tuple[tuple[int, ...], ...],
    groups: tuple[tuple[int, ...], ...],
    gates: tuple[tuple[int, ...], ...],
    clauses: tuple[tuple[int, ...], ...],
    seeds: tuple[tuple[int, ...], ...],
) -> Problem:
    points = problem.first[-1]
    pairs = list(zip(problem.columns, negative, strict=False))
    is_sound = (
        len(negative) == problem.width
        and all(0 <= symbol < len(column.values) for column, bad in pairs for symbol in bad)
        and all(groups)
        and all(0 < abs(x) <= points + gate for gate, inputs in enumerate(gates) for x in inputs)
        and all(0 < abs(x) <= points + len(gates) for clause in clauses for x in clause)
        and all(map(problem.is_partial, seeds))
    )
    if not is_sound:
        raise InvalidProof("its constraints, groups, seeds or negative values are malformed")
    return Problem(
        tuple(replace(column, negative=bad) for column, bad in pairs),
        strength,
        tuple(Group(group[1:], group[0]) for group in groups),
        Logic(gates, clauses),
        tuple(map(Seed, seeds)),
    )
