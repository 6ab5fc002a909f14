"""The greedy method of Kuhn, Higdon, Lawrence, Kacker and Lei: the best of some random rows."""

from math import perm

import numpy as np
from numpy.typing import NDArray

from exactca.model.errors import TooLarge
from exactca.model.events import Events, Orders
from exactca.runtime.clock import Clock
from exactca.runtime.jit import helper, inlined, inner, kernel

MAX_TABLE = 100_000_000  # events to the power of the strength, here and in local search
_CANDIDATES = 1000

Cells = NDArray[np.int16]


def fits(events: Events) -> bool:
    return bool(events.count**events.strength <= MAX_TABLE)


def greedy(events: Events, seed: int, clock: Clock, effort: int = 5_000_000) -> Orders:
    """Without rules, each row is followed by its reverse, which covers as many new orders.

    A row is chosen from as many candidates as `effort` tests of an order pay for.
    """
    if not fits(events):
        raise TooLarge(
            f"{events.count} events at strength {events.strength} are too many to search: "
            f"{events.count}^{events.strength} is above the limit of {MAX_TABLE:,}"
        )
    random, count = np.random.default_rng(seed), events.count
    mirrored = not events.rules and events.strength > 1
    missing = _required(events, mirrored, clock)
    rows: list[Cells] = []
    while len(missing):
        clock.tick()
        tries = min(max(effort // (len(missing) + count * count), 1), _CANDIDATES)
        candidates = random.permuted(np.tile(np.arange(count, dtype=np.int16), (tries, 1)), axis=1)
        aim = missing[random.integers(len(missing))]
        row = candidates[_best(candidates, events.precedes, aim, missing, mirrored)].copy()
        rows.append(row)
        missing = missing[: _strike(missing, np.argsort(row).astype(np.int16), mirrored)]
        if mirrored:
            rows.append(row[::-1])
    return Orders(events, np.array(rows), "the greedy method" + " with reversal" * mirrored)


def _required(events: Events, mirrored: bool, clock: Clock) -> Cells:
    """The required orders; if `mirrored`, one for each order and its reverse."""
    orders = np.empty((perm(events.count, events.strength), events.strength), np.int16)
    size = 0
    for first in range(events.count):
        clock.tick()
        size += _list_from(first, events.precedes, mirrored, orders[size:])
    return orders[:size]


@kernel
def _list_from(first: int, precedes: NDArray[np.bool_], mirrored: bool, orders: Cells) -> int:
    strength = orders.shape[1]
    order = np.empty(strength, np.int16)
    order[0], size, depth = first - 1, 0, 0
    while depth >= 0:
        order[depth] += 1
        event = order[depth]
        if event == (len(precedes) if depth else first + 1):
            depth -= 1
            continue
        allowed = True
        for i in range(depth):
            allowed &= order[i] != event and not precedes[event, order[i]]
        if allowed and depth < strength - 1:
            depth += 1
            order[depth] = first if mirrored and depth == strength - 1 else -1
        elif allowed:
            for i in range(strength):
                orders[size, i] = order[i]
            size += 1
    return size


@kernel
def _best(
    candidates: Cells, precedes: NDArray[np.bool_], aim: Cells, missing: Cells, mirrored: bool
) -> int:
    """Makes the candidates legal, and picks one. The first holds `aim`, so the best gains."""
    places = np.empty(candidates.shape[1], np.int16)
    waiting = np.empty(candidates.shape[1], np.int16)
    best = most = 0
    for number in range(len(candidates)):
        _make_legal(candidates[number], precedes, aim[: 0 if number else len(aim)], places, waiting)
        gain = 0
        for slot in range(len(missing) if len(candidates) > 1 else 0):
            gain += _holds(places, missing, slot, mirrored)
        if gain > most:
            best, most = number, gain
    return best


@inner
def _make_legal(
    row: Cells, precedes: NDArray[np.bool_], chain: Cells, places: Cells, waiting: Cells
) -> None:
    """Takes, again and again, the first event of the row that waits for no other."""
    count = len(row)
    for event in range(count):
        waiting[event] = 0
        for other in range(count):
            waiting[event] += precedes[other, event]
    for i in range(1, len(chain)):
        waiting[chain[i]] += 1
    for place in range(count):
        found = place
        while waiting[row[found]]:
            found += 1
        event = row[found]
        row[found], row[place], places[event] = row[place], event, place
        for other in range(count):
            waiting[other] -= precedes[event, other]
        for i in range(1, len(chain)):
            waiting[chain[i]] -= chain[i - 1] == event


@helper
def _strike(missing: Cells, places: Cells, mirrored: bool) -> int:
    """Moves the orders that the row does not hold to the front, and counts them."""
    slot, size = 0, len(missing)
    while slot < size:
        if _holds(places, missing, slot, mirrored):
            size -= 1
            for i in range(missing.shape[1]):
                missing[slot, i] = missing[size, i]
        else:
            slot += 1
    return size


@inlined
def _holds(places: Cells, orders: Cells, slot: int, mirrored: bool) -> bool:
    rises = 0
    for i in range(1, orders.shape[1]):
        rises += places[orders[slot, i - 1]] < places[orders[slot, i]]
    return bool((rises == orders.shape[1] - 1) | (mirrored & (rises == 0)))
