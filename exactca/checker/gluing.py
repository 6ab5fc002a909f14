"""The rule of a Gluing step."""

import numpy as np

from exactca.certificate.steps import Gluing
from exactca.checker import masks
from exactca.checker.bounds import require, require_slice_bound
from exactca.checker.cases import Effort
from exactca.checker.extensions import require_whole_list
from exactca.checker.filling import require_fillable, require_no_filling
from exactca.checker.joins import Joiner, join, list_scatters
from exactca.checker.masks import Ints
from exactca.runtime.clock import Flag

_SHARES = 16
_MAX_WORDS = 1 << 25


def check_gluing(step: Gluing, effort: Effort) -> None:
    problem, part = step.problem, step.premise.problem
    masks.require_maskable(step)
    require_fillable(problem, step.rows)
    require(problem.strength > 2, "gluing needs strength 3 or more")
    require_slice_bound(problem, step.premise, 0)
    sizes = range(step.premise.lower, step.rows // problem.levels[0] + 1)
    require([listed.rows for listed in step.slices] == list(sizes), "a size of slice has no list")
    for listed in step.slices:
        require(listed.problem == part, "a list is not about its slices")
        require_whole_list(listed)
    lists = [listed for listed in step.slices if len(listed.classes)]
    count = sum(len(listed.classes) for listed in lists)
    masks.require_indices(step.owners, len(step.symmetries), count, "owners")
    require(count * sum(part.levels) ** 2 <= _MAX_WORDS, "it has too many classes of slices")
    first = 0
    for listed in lists:
        own = (step.owners >= first) & (step.owners < first + len(listed.classes))
        owners, symmetries = step.owners[own] - first, step.symmetries[own]
        masks.require_symmetries(listed.classes, part.levels, listed.rows, owners, symmetries)
        first += len(listed.classes)
    if lists:
        classes = np.concatenate([listed.classes for listed in lists])
        rows = np.concatenate([np.full(len(listed.classes), listed.rows) for listed in lists])
        _require_no_array(step, classes, rows, effort)


def _require_no_array(step: Gluing, classes: Ints, sizes: Ints, effort: Effort) -> None:
    levels = step.problem.levels
    starts, glued = masks.starts(levels), levels.count(levels[0])
    first_symmetry = masks.first_of_each(step.owners, len(classes), "owners")
    most_symmetries = int(np.diff(first_symmetry).max())
    scatters = np.empty((*classes.shape, classes.shape[1], 2), np.int64)
    for listed, table in zip(classes, scatters, strict=True):
        effort.clock.tick()
        list_scatters(listed, table)
    parts = sum(levels)

    def check(case: int, stop: Flag) -> None:
        first, share = divmod(case, _SHARES)
        array = np.zeros(parts, np.int64)
        array[0], array[levels[0] :] = (1 << int(sizes[first])) - 1, classes[first]
        joiner = Joiner(
            step.rows,
            _symbols_to_try(step.rows, levels[0], int(sizes[first])),
            starts,
            classes,
            sizes,
            np.repeat(np.arange(len(levels) - 1), levels[1:]),
            scatters,
            step.symmetries,
            first_symmetry,
            np.empty((parts, most_symmetries), np.int64),
            np.zeros(glued, np.int64),
            np.empty((glued, parts, 2), np.int64),
            np.empty((parts, 3), np.int64),
            np.empty((parts, step.rows, 2), np.int64),
            np.empty((2, len(levels)), np.int64),
            np.empty(step.problem.strength, np.int64),
            np.empty((_MAX_WORDS // parts, parts), np.int64),
            np.empty((_MAX_WORDS // parts, parts), np.int64),
            np.array([0, share, _SHARES]),
        )
        join(joiner, array, first, 1, 0, stop)
        for partial in joiner.leaves[: joiner.tally[0] if glued > 1 or share == 0 else 0]:
            require_no_filling(step.problem, step.rows, masks.cells_of(partial, levels), stop)

    effort.for_each(check, len(classes) * _SHARES)


def _symbols_to_try(rows: int, level: int, least: int) -> int:
    """So many symbols cannot all have slices too large to be listed, if the others have `least`."""
    count = 1
    while count * (rows // level + 1) + (level - count) * least <= rows:
        count += 1
    return count
