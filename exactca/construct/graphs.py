"""Constructions for problems in which only some columns interact, with no constraints or seeds.

Two columns are *adjacent* when some set holds both. docs/upper-bounds.md says why each covers.
"""

from collections.abc import Generator, Iterator
from itertools import combinations
from math import prod

import numpy as np
from numpy.typing import NDArray

from exactca.construct.goal import Goal, Method
from exactca.construct.recipes import Recipe
from exactca.model.array import Array, Cells
from exactca.model.problem import Problem

Numbers = NDArray[np.intp]

MAX_ROWS = 11  # of a homomorphism, whose target then has 462 vertices
SETBACKS = 300  # after which a homomorphism is given up
_PLACING = 5000  # the work of placing one column


def neighbours(problem: Problem) -> Recipe | None:
    """An array of `problem.block` rows, if no set spans columns that have more tuples than that."""
    if problem.strength > 1:
        return None
    begin = list(range(problem.width))  # [column]: of the longest span that reaches it
    for chosen in problem.group_sets:
        begin[chosen[-1]] = min(begin[chosen[-1]], chosen[0])
    begin = np.minimum.accumulate(begin[::-1])[::-1].tolist()
    spans = (problem.levels[begin[end] : end + 1] for end in range(problem.width))
    if any(prod(levels) > problem.block for levels in spans):
        return None

    def cells() -> Cells:
        by_column = np.zeros((problem.width, problem.block), np.int16)
        for column, level in enumerate(problem.levels):
            earlier = by_column[begin[column] : column]
            rows = np.lexsort(earlier) if len(earlier) else slice(None)
            by_column[column, rows] = np.arange(problem.block) % level
        return by_column.T

    return Recipe(problem.block, "the construction for neighbouring factors", cells, True)


def adjacent(problem: Problem) -> list[Numbers]:
    """For each column, those that share a group's set with it."""
    found: list[set[int]] = [set() for _ in range(problem.width)]
    for group in problem.groups:
        for column in group.columns if group.strength > 1 else ():
            found[column].update(group.columns)
    return [np.array(sorted(others - {c}), np.intp) for c, others in enumerate(found)]


def colouring(problem: Problem) -> Generator[int, None, Numbers]:
    """A colour for each column, so that adjacent ones differ; the higher levels choose first."""
    graph = adjacent(problem)
    seen: list[set[int]] = [set() for _ in graph]
    urgency = np.array([len(others) for others in graph]) + 2**28 * np.array(problem.levels)
    colours = np.zeros(len(graph), np.intp)
    for _ in graph:
        column = int(urgency.argmax())
        colours[column] = colour = min({*range(len(seen[column]) + 1)} - seen[column])
        urgency[column] = -(2**40)
        for other in graph[column].tolist():
            urgency[other] += 2**14 * (colour not in seen[other])
            seen[other].add(colour)
        yield _PLACING + 100 * len(graph[column])
    return colours


def homomorphisms(goal: Goal) -> Method:
    """For binary columns on a graph: maps adjacent ones to qualitatively independent columns."""
    problem = goal.problem
    if max(problem.levels) > 2 or problem.top_strength > 2:
        return
    graph = adjacent(problem)
    while (rows := min(goal.rows, MAX_ROWS)) >= 4:
        columns = np.array(list(_halves(rows)), np.int16)
        pairs = [columns @ columns.T, columns @ (1 - columns.T), (1 - columns) @ (1 - columns.T)]
        image = yield from _homomorphism(graph, np.all(pairs, axis=0))
        if image is None:
            return
        origin = "a homomorphism into the qualitative independence graph"
        yield Array(problem, columns[image].T % problem.levels, origin)


def _halves(rows: int) -> Iterator[list[bool]]:
    """The binary columns with half their cells 1, rounded down; one of two complements."""
    for ones in combinations(range(rows - 1 + rows % 2), rows // 2):
        yield [row in ones for row in range(rows)]


def _homomorphism(
    graph: list[Numbers], target: NDArray[np.bool_]
) -> Generator[int, None, Numbers | None]:
    """Backtracks, the vertex with the fewest images left first. None means that it gave up."""
    objections = np.zeros((len(graph), len(target)), np.int16)  # by placed neighbours
    degrees = np.array([len(others) for others in graph]) / len(graph)
    image, choices = np.full(len(graph), -1, np.intp), len(target) - degrees
    stack: list[tuple[int, list[int]]] = []

    def count(vertex: int, sign: int) -> None:
        others = graph[vertex]
        objections[others] += np.int16(sign) * ~target[image[vertex]]
        choices[others] = (objections[others] == 0).sum(axis=1) - degrees[others]

    setbacks = 0
    while len(stack) < len(graph):
        vertex = int(np.where(image < 0, choices, np.inf).argmin())
        untried = np.flatnonzero(objections[vertex] == 0)[::-1].tolist()
        while not untried:
            if not stack or (setbacks := setbacks + 1) > SETBACKS:
                return None
            image[vertex] = -1
            vertex, untried = stack.pop()
            count(vertex, -1)
        image[vertex] = untried.pop()
        count(vertex, 1)
        stack.append((vertex, untried))
        yield _PLACING + len(graph[vertex]) * len(target)
    return image
