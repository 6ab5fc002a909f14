"""Few and short paths through a state machine that hold every feasible tuple of events.

Inside a strongly connected component a path can do anything, so what a path can hold depends
only on its *route*: the bridges that it takes between components. Routes are chosen first, for
few paths; then each is walked, for short ones.

What a tuple still waits for is one number, with a digit for each event (its position plus one)
and the next event lowest. Taking that event strips the digit, so 0 means that the tuple is held.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from exactca.formats.machines import Machine
from exactca.model.errors import OutOfTime, SelfCheckError, TooLarge
from exactca.runtime.clock import Clock

MAX_TUPLES = 2_000_000
MAX_TABLE = 400_000_000  # tuples times states
_PATIENCE = 30  # attempts with no better result

Codes = NDArray[np.int64]
Flags = NDArray[np.bool_]  # by code


class Edge(NamedTuple):
    tail: int
    head: int
    event: int


Path = list[Edge]


def cover(machine: Machine, strength: int, seed: int, clock: Clock) -> tuple[list[Path], int]:
    """The best verified paths of several attempts, and the number of feasible tuples."""
    tuples, states = (len(machine.events) + 1) ** strength, len(machine.states)
    if tuples > MAX_TUPLES or tuples * states > MAX_TABLE:
        raise TooLarge(
            f"{len(machine.events)} events in {states:,} states have too many tuples of "
            f"{strength}; lower the strength"
        )
    planner = _Planner(machine, strength, seed, clock)
    best, idle = planner.attempt(0), 0
    with suppress(OutOfTime):
        while idle < _PATIENCE:
            paths, idle = planner.attempt(0.3), idle + 1
            if (len(paths), sum(map(len, paths))) < (len(best), sum(map(len, best))):
                best, idle = paths, 0
    _verify(machine, best, strength, len(planner.feasible))
    return best, len(planner.feasible)


class _Planner:
    def __init__(self, machine: Machine, strength: int, seed: int, clock: Clock) -> None:
        self._graph, self._strength, self._clock = machine.graph, strength, clock
        self._base = len(machine.events) + 1
        self._random, self._noise = np.random.default_rng(seed), 0.0
        parts = nx.condensation(nx.DiGraph(machine.graph))
        self._part: dict[int, int] = parts.graph["mapping"]
        self._inside: dict[int, list[Edge]] = {part: [] for part in parts}
        self._bridges: dict[int, list[Edge]] = {part: [] for part in parts}
        for edge in map(Edge._make, machine.graph.edges(keys=True)):
            is_inside = self._part[edge.tail] == self._part[edge.head]
            (self._inside if is_inside else self._bridges)[self._part[edge.tail]].append(edge)
        self._nothing = np.arange(self._base**strength) == 0
        self._possible: dict[int, Flags] = {}  # what some path from a component holds
        for part in reversed(list(nx.topological_sort(parts))):
            clock.tick()
            later = self._nothing.copy()
            for bridge in self._bridges[part]:
                later |= self._preceded(self._possible[self._part[bridge.head]], [bridge.event])
            self._possible[part] = self._preceded_inside(later, part)
        codes = np.flatnonzero(self._possible[self._part[0]])
        self.feasible: Codes = codes[codes >= self._base ** (strength - 1)]

    def attempt(self, noise: float) -> list[Path]:
        """Each greedy choice is off by up to the share `noise`."""
        self._noise = noise
        routes: list[tuple[Path, Codes]] = []  # each with all that it can hold
        missing = self.feasible
        while len(missing):
            route = self._route(missing)
            holds = self._holdable(route)[0]
            routes.append((route, self.feasible[holds[self.feasible]]))
            missing = missing[~holds[missing]]
        # The last routes hold the rarest tuples. Each is walked for those that no other can hold.
        holders = np.zeros(len(self._nothing), np.int64)
        for _, codes in routes:
            holders[codes] += 1
        for index in reversed(range(len(routes))):
            if holders[routes[index][1]].min() > 1:
                holders[routes.pop(index)[1]] -= 1
        paths, is_held = [], self._nothing.copy()
        for route, codes in reversed(routes):
            needed = codes[(holders[codes] == 1) & ~is_held[codes]]
            paths.append(self._shortened(self._walk(route, needed), needed))
            is_held[codes[self._after(codes, paths[-1]) == 0]] = True
            holders[codes] -= 1
        return paths[::-1]

    def _route(self, codes: Codes) -> Path:
        """Takes, again and again, the bridge after which the most tuples can still be held."""
        route: Path = []
        part = self._part[0]
        while True:
            self._clock.tick()
            is_inside = np.zeros(self._base, np.bool_)
            is_inside[[edge.event + 1 for edge in self._inside[part]]] = True
            for _ in range(self._strength):
                codes = np.where(is_inside[codes % self._base], codes // self._base, codes)
            if not codes.any():
                return route
            options = []
            for bridge in self._bridges[part]:
                left = self._after(codes, [bridge])
                options.append(left[self._possible[self._part[bridge.head]][left] & (codes != 0)])
            choice = self._best([len(left) for left in options])
            route.append(self._bridges[part][choice])
            codes, part = options[choice], self._part[route[-1].head]

    def _holdable(self, route: Path) -> list[Flags]:
        """What the route can hold from its start, from each of its bridges, and from its end."""
        tables = [self._nothing]
        later = self._nothing
        for bridge in reversed(route):
            self._clock.tick()
            later = self._preceded_inside(later, self._part[bridge.head])
            later = self._preceded(later, [bridge.event])
            tables.append(later)
        return [self._preceded_inside(later, self._part[0]), *reversed(tables)]

    def _walk(self, route: Path, codes: Codes) -> Path:
        """Stays in each component until the rest of the route can hold all that is left."""
        path: Path = []
        for bridge, later in zip([*route, None], self._holdable(route)[1:], strict=True):
            while len(codes := codes[codes != 0]):
                self._clock.tick()
                here = path[-1].head if path else 0
                ways = nx.single_source_shortest_path(self._graph, here)
                urgent = codes[~later[codes]]
                if len(urgent):
                    # Tuples with far to go count for more, or they would be left to the end.
                    wanted = np.bincount(urgent % self._base, np.sqrt(urgent), self._base)
                    edges = self._inside[self._part[here]]
                    gains = [wanted[edge.event + 1] / len(ways[edge.tail]) for edge in edges]
                    goal = edges[self._best(gains)]
                else:
                    assert bridge is not None
                    wanted, goal = np.bincount(codes % self._base, None, self._base), bridge
                way = ways[goal.tail]
                for tail, head in pairwise(way):
                    events = map(int, self._graph[tail][head])
                    event = max(events, key=lambda event: wanted[event + 1])
                    path.append(Edge(tail, head, event))
                path.append(goal)
                codes = self._after(codes, path[len(path) - len(way) :])
                if goal is bridge:
                    break
        return path

    def _shortened(self, path: Path, codes: Codes) -> Path:
        """Cuts out each loop that the tuples can do without, and then the end."""
        kept: Path = []
        at = 0
        while len(codes := codes[codes != 0]):
            returns = (i + 1 for i in range(at, len(path)) if path[i].head == path[at].tail)
            back = next(returns, None)
            if back is not None and self._holds(path[back:], codes):
                at = back
            else:
                kept.append(path[at])
                codes, at = self._after(codes, [path[at]]), at + 1
        return kept

    def _holds(self, path: Path, codes: Codes) -> bool:
        for edge in path:
            codes = self._after(codes, [edge])
            if not len(codes := codes[codes != 0]):
                return True
        return False

    def _after(self, codes: Codes, path: Path) -> Codes:
        for edge in path:
            self._clock.tick()
            rest, first = np.divmod(codes, self._base)
            codes = np.where(first == edge.event + 1, rest, codes)
        return codes

    def _preceded(self, table: Flags, events: Sequence[int]) -> Flags:
        """Adds the tuples of the table with one of these events in front."""
        grown = table.copy()
        for event in events:
            grown[event + 1 :: self._base] |= table[: len(table) // self._base]
        return grown

    def _preceded_inside(self, table: Flags, part: int) -> Flags:
        events = list({edge.event for edge in self._inside[part]})
        for _ in range(self._strength if events else 0):
            table = self._preceded(table, events)
        return table

    def _best(self, scores: Sequence[float]) -> int:
        return int(np.argmax(scores * (1 - self._noise * self._random.random(len(scores)))))


def _verify(machine: Machine, paths: list[Path], strength: int, feasible: int) -> None:
    """Real paths hold only feasible tuples, so it is enough to count what they hold."""
    shapes = [(len(machine.events),) * length for length in range(strength + 1)]
    covered = np.zeros(shapes[-1], np.bool_)
    for path in paths:
        held, here = [np.full(shape, not shape) for shape in shapes], 0
        for edge in path:
            if edge.tail != here or not machine.graph.has_edge(*edge):
                raise SelfCheckError("a path leaves the machine's transitions")
            here = edge.head
            for length in range(strength, 0, -1):
                held[length][edge.event] |= held[length - 1]
        covered |= held[-1]
    if np.count_nonzero(covered) != feasible:
        raise SelfCheckError("the paths do not hold exactly the feasible tuples")
