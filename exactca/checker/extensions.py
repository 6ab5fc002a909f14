"""The rules of Extension and Exhaustion steps."""

from collections.abc import Callable

import numpy as np

from exactca.certificate.steps import Exhaustion, Extension
from exactca.checker import masks
from exactca.checker.arrays import gaps
from exactca.checker.bounds import require, require_slice_bound
from exactca.checker.cases import Effort
from exactca.checker.columns import Root
from exactca.checker.completions import complete_each
from exactca.checker.masks import Ints, Orders
from exactca.model.array import Array
from exactca.runtime.clock import Flag

_MAX_OPTIONS = 1 << 24
_MAX_COLUMN_MASKS = 1 << 24
_MAX_LINKED = 1 << 26  # masks, in one batch
_BATCHES = 512


def check_extension(step: Extension, effort: Effort) -> None:
    problem, source = step.problem, step.source
    masks.require_maskable(step)
    require(len(step.demands) in (0, problem.strength - 1), "it has the wrong number of demands")
    for count, demand in enumerate(step.demands, 1):
        require_slice_bound(problem, demand, *range(count))
    if source is not None:
        _require_source(step, source)
        require(_needs(source) == _needs(step), "its demands are not those of its source")
    width = 0 if source is None else source.width
    roots = np.zeros((1, 0), np.int64) if source is None else source.classes
    require(step.width in (width + 1, problem.width), "it adds neither one column nor all")
    require(width < step.width <= problem.width, "its width is out of range")
    levels = problem.levels[: step.width]

    masks.require_arrays(step.classes, levels, step.rows)
    masks.require_symmetries(roots, levels[:width], step.rows, step.owners, step.symmetries)
    masks.require_indices(step.parents, len(step.orders), len(roots), "parents")
    masks.require_indices(step.targets, len(step.orders), len(step.classes), "targets")
    first_link = masks.first_of_each(step.parents, len(roots), "parents")
    first_symmetry = masks.first_of_each(step.owners, len(roots), "owners")

    def linked(start: int, end: int) -> Ints:
        links = slice(first_link[start], first_link[end])
        require((links.stop - links.start) * sum(levels) <= _MAX_LINKED, "it has too many links")
        return masks.moved(step.classes[step.targets[links]], step.orders[links], step.rows)

    search = _Search(step, roots, width, step.width, step.spread)
    search.require_all_linked(linked, step.symmetries, first_symmetry, effort)


def check_exhaustion(step: Exhaustion, effort: Effort) -> None:
    source, problem = step.source, step.problem
    _require_source(step, source)
    if len(source.classes):
        require(source.width < problem.width, "its source lists complete arrays")
        nothing = np.zeros((0, sum(problem.levels)), np.int64)
        first_symmetry = np.zeros(len(source.classes) + 1, np.int64)
        search = _Search(source, source.classes, source.width, problem.width, step.spread)
        search.require_all_linked(lambda *_: nothing, source.symmetries, first_symmetry, effort)


def require_whole_list(step: Extension) -> None:
    """Then every covering array with that many rows is equivalent to a listed class."""
    require(step.width == step.problem.width or not len(step.classes), "a list lacks columns")


def require_covering(step: Extension, effort: Effort) -> None:
    for listed in step.classes:
        effort.clock.tick()
        cells = masks.cells_of(listed, step.problem.levels).astype(np.int16)
        require(not gaps(Array(step.problem, cells)).missing, "a class is not a covering array")


def _require_source(step: Extension | Exhaustion, source: Extension) -> None:
    same = source.problem == step.problem and source.rows == step.rows
    require(same, "its source is about another problem or another number of rows")


def _needs(step: Extension) -> list[int]:
    counts = [min(demand.lower, step.rows + 1) for demand in step.demands]
    return [*(counts or [1] * (step.problem.strength - 1)), 1]


class _Search:
    """From roots of `width` columns to `target` columns, under the demands of `step`."""

    def __init__(self, step: Extension, roots: Ints, width: int, target: int, spread: int) -> None:
        require(spread in (-1, 0, 1), "its spread is not -1, 0 or 1")
        many = target > width + 1
        require(not many or 2 <= step.problem.strength <= width, "its source has too few columns")
        self._step, self._roots, self._spread = step, roots, spread
        self._width, self._target = width, target

    def require_all_linked(
        self,
        linked: Callable[[int, int], Ints],
        symmetries: Orders,
        first_symmetry: Ints,
        effort: Effort,
    ) -> None:
        roots, levels = self._roots, self._step.problem.levels[: self._target]
        size = min(len(roots) // _BATCHES + 1, 1024)

        def check(batch: int, stop: Flag) -> None:
            start, end = batch * size, min(batch * size + size, len(roots))
            expected, bounds = linked(start, end), first_symmetry[start : end + 1]
            root = self._root(symmetries, int(np.diff(bounds).max()))
            out = np.empty((len(expected) + 1, sum(levels)), np.int64)
            count = complete_each(
                root, roots[start:end], bounds, self._width, self._target, out, stop
            )
            if count and not stop[0]:
                known = set(map(bytes, masks.unlabelled(expected, levels)))
                found = map(bytes, masks.unlabelled(out[:count], levels))
                failure = "a class of its source extends to an array that it does not account for"
                require(count < len(out) and known.issuperset(found), failure)

        effort.for_each(check, -(-len(roots) // size))

    def _root(self, symmetries: Orders, most_symmetries: int) -> Root:
        problem, rows = self._step.problem, self._step.rows
        blocks, level = sum(problem.tuple_counts[:-1]), problem.levels[self._width]
        return Root(
            rows,
            self._spread,
            np.array(problem.levels, np.int64),
            masks.starts(problem.levels),
            np.array(_needs(self._step), np.int64),
            np.empty(sum(problem.levels), np.int64),
            np.empty((blocks, 3), np.int64),
            np.empty((blocks, problem.strength), np.int64),
            np.empty((2, problem.width), np.int64),
            np.empty(rows, np.int64),
            symmetries,
            np.empty((level, most_symmetries), np.int64),
            np.empty(_MAX_OPTIONS, np.int64),
            np.empty(level, np.int64),
            np.empty((_MAX_COLUMN_MASKS // level, level), np.int64),
        )
