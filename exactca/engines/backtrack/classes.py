"""The two ways to list all classes of arrays."""

import math

from exactca.certificate.steps import Extension
from exactca.engines.backtrack import cells
from exactca.engines.backtrack.canonical import Canoniser
from exactca.engines.backtrack.column_route import ColumnRoute
from exactca.engines.backtrack.layout import fits_bitsets
from exactca.engines.backtrack.rules import route_of, rules_off, usable_demands
from exactca.engines.backtrack.search import SliceBound
from exactca.engines.protocol import Settings
from exactca.engines.workspace import Workspace
from exactca.model.array import Cells
from exactca.model.errors import TooLarge
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock

_MAX_PARTS = 2000  # the canonical form takes memory for their square
_MAX_LISTED_CELLS = 100_000_000


def suits_columns(problem: Problem, rows: int, settings: Settings) -> bool:
    wanted = route_of(settings) != "cells" and "isomorphs" not in rules_off(settings)
    return wanted and fits_bitsets(problem, rows) and problem.levels != (1,)


def classify_by_columns(
    problem: Problem, rows: int, space: Workspace, settings: Settings, clock: Clock
) -> Extension:
    off, slices = rules_off(settings), SliceBound(problem, rows, space, settings)
    while not slices.turn(clock):
        clock.tick()
    demands = usable_demands(problem, space, off)
    route = ColumnRoute(problem, rows, demands, True, space.runner, off)
    while not isinstance(proof := route.turn(clock), Extension):
        clock.tick()
        if route.promise == math.inf:
            raise _too_many(problem, rows)
    return proof


def classify_by_cells(problem: Problem, rows: int, clock: Clock) -> list[Cells]:
    """Slow, but it takes any number of rows."""
    if not cells.fits_in_memory(problem, rows) or sum(problem.levels) > _MAX_PARTS:
        raise _too_many(problem, rows)
    search = cells.CellSearch(problem, cells.first_block(problem, rows))
    canoniser, forms = Canoniser(problem.levels, rows), {}
    while (found := search.exhaust(clock.flag)) is not None:
        form = canoniser.form(found, clock.flag)
        forms[form.tobytes()] = form
        if len(forms) * (form.size + 100) > _MAX_LISTED_CELLS:
            raise _too_many(problem, rows)
    return list(forms.values())


def _too_many(problem: Problem, rows: int) -> TooLarge:
    return TooLarge(f"the classes of {problem.array_name(rows)} would not fit in memory")
