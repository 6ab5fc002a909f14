"""The two kinds of case of the column route: extend a class by one column, or complete it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactca.engines.backtrack.canonical import (
    BEST,
    Canon,
    canon_for,
    canonise,
    load_masks,
    store_masks,
)
from exactca.engines.backtrack.clique import Graph, complete, graph_for
from exactca.engines.backtrack.columns import Fitter, fitter_for, list_columns, set_root
from exactca.engines.backtrack.layout import (
    DONE,
    FOUND,
    FULL,
    HALTED,
    Bytes,
    Ints,
    Layout,
    copy,
    ints,
)
from exactca.engines.backtrack.symmetry import MAX_ELEMENTS, Group, generate, group_for
from exactca.engines.cases.job import Harvest
from exactca.runtime.clock import Flag
from exactca.runtime.jit import halted, helper

MAX_OUTPUT_WORDS = 1 << 24
_MAX_SYMMETRIES = 16 * MAX_ELEMENTS


class Output(NamedTuple):
    arrays: Ints  # [array, part]
    parents: Ints  # [array]: the case that it came from
    symmetries: Bytes  # [symmetry, row]
    owners: Ints  # [symmetry]: the case that it belongs to
    counts: Ints  # cases finished, and their arrays and symmetries


@dataclass(frozen=True)
class Extend:
    """Finds the arrays of `target` columns that grow from roots of `width` columns."""

    layout: Layout
    width: int
    target: int
    every: bool  # else the first complete array ends the search
    spread: int
    off: frozenset[str]

    def __call__(self, roots: Ints, stop: Flag) -> Harvest:
        layout, width, rows = self.layout, self.width, self.layout.rows
        levels, parts = layout.levels.tolist(), int(layout.first_part[self.target])
        room = MAX_OUTPUT_WORDS // parts
        out = Output(
            ints(room, parts),
            ints(room),
            np.empty((_MAX_SYMMETRIES, rows), np.uint8),
            ints(_MAX_SYMMETRIES),
            np.zeros(3, np.int64),
        )
        single = self.target == width + 1
        fitter = fitter_for(layout, width, single, self.spread)
        graph = graph_for(layout, width, out.arrays, self.every, "colouring" not in self.off)
        graph.counts[:] = 0
        canon = canon_for(levels[: 0 if "automorphisms" in self.off else width], rows)
        group = group_for(rows, levels[width])
        status = _extend_each(layout, fitter, graph, canon, group, roots, out, stop)

        done, arrays, symmetries = out.counts.tolist()
        if not self.every and self.target == len(levels) and graph.counts[0]:
            return Harvest(0, found=out.arrays[0].copy())
        orders = np.empty((arrays, rows), np.uint8)
        if not _canonise_each(canon_for(levels[: self.target], rows), out.arrays, orders, stop):
            return Harvest(0)
        tables = {
            "arrays": out.arrays[:arrays].copy(),
            "orders": orders,
            "parents": out.parents[:arrays].copy(),
            "symmetries": out.symmetries[:symmetries].copy(),
            "owners": out.owners[:symmetries].copy(),
        }
        nodes = int(graph.counts[1])
        return Harvest(done, tables, nodes=nodes, too_large=status == FULL and done == 0)


@helper
def _extend_each(
    layout: Layout,
    fitter: Fitter,
    graph: Graph,
    canon: Canon,
    group: Group,
    roots: Ints,
    out: Output,
    stop: Flag,
) -> int:
    for case in range(len(roots)):
        set_root(layout, fitter, roots[case])
        if fitter.leading:
            status = _add_one(layout, fitter, graph, canon, group, roots[case], out, stop)
        else:
            status = _add_rest(layout, fitter, graph, group, roots[case], stop)
        if status != DONE or halted(stop):
            return HALTED if halted(stop) else status
        for i in range(out.counts[1], graph.counts[0]):
            out.parents[i] = case
        out.counts[0], out.counts[1] = case + 1, graph.counts[0]
    return DONE


@helper
def _add_one(
    layout: Layout,
    fitter: Fitter,
    graph: Graph,
    canon: Canon,
    group: Group,
    root: Ints,
    out: Output,
    stop: Flag,
) -> int:
    load_masks(canon, root)
    canonise(canon, stop)
    order = generate(canon, group.elements, group.alive[1])
    group.alive_count[0] = order - 1
    for element in range(1, order):
        group.alive[0, element - 1] = element
        group.used[element] = 0
    status = list_columns(layout, fitter, group, len(fitter.column), stop)
    for i in range(min(fitter.total[0], len(out.arrays) - graph.counts[0])):
        copy(root, out.arrays[graph.counts[0]], len(root))
        copy(fitter.found[i], out.arrays[graph.counts[0], len(root) :], len(fitter.column))
        graph.counts[0] += 1
    graph.counts[1] += fitter.total[0]
    if fitter.total[0] and not graph.every and fitter.width + 1 == len(layout.levels):
        return FOUND
    if graph.counts[0] == len(out.arrays) or out.counts[2] + order > len(out.owners):
        return FULL
    for element in range(1, order):
        if group.used[element] and status == DONE and not halted(stop):
            for row in range(layout.rows):
                out.symmetries[out.counts[2], row] = group.elements[element, row]
            out.owners[out.counts[2]] = out.counts[0]
            out.counts[2] += 1
    return status


@helper
def _add_rest(
    layout: Layout, fitter: Fitter, graph: Graph, group: Group, root: Ints, stop: Flag
) -> int:
    levels = layout.levels
    for column in range(fitter.width, len(levels)):
        if column == fitter.width or levels[column] != levels[column - 1]:
            status = list_columns(layout, fitter, group, levels[column], stop)
            if status != DONE:
                return status
        if fitter.total[0] <= column - fitter.width:
            return DONE
    return complete(layout, fitter, graph, root, stop)


@helper
def _canonise_each(canon: Canon, arrays: Ints, orders: Bytes, stop: Flag) -> bool:
    """Replaces each array by its form; `orders` says which row each place of the form came from."""
    for i in range(len(orders)):
        load_masks(canon, arrays[i])
        canonise(canon, stop)
        if halted(stop):
            return False
        store_masks(canon, arrays[i])
        for place in range(orders.shape[1]):
            orders[i, place] = canon.orders[BEST, place]
    return True
