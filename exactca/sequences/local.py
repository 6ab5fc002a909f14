"""Local search: drop a row, then slide events along the others until nothing is missing.

Each move is aimed at a missing order. An order that cannot be covered at a profit gains weight,
so that later moves spare it.
"""

from math import comb, perm
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactca.model.events import Orders
from exactca.runtime.clock import Clock, Flag
from exactca.runtime.jit import halted, helper, inlined, inner
from exactca.sequences import greedy

MAX_ROWS = 1 << 15
_TENURE = 3  # steps for which an event stays where it was put
_FIRST_WEIGHT = 4
_NEVER = 1 << 62

Numbers = NDArray[np.int64]


class Board(NamedTuple):
    """Legal rows, and what they cover. An order's code has its events as digits.

    `cover[code]` sums MAX_ROWS + r over the rows r that hold the order, so it names the row if
    there is just one. For a missing order it is ~slot, where `missing[slot]` lists its events.
    `loss[r, a, b]` is the weight of the orders that only row r holds, and in which b is next
    after a. An event that slides past others loses just the orders in which one of them is its
    neighbour, so the cost of a move is a short sum.
    """

    rows: Numbers
    places: Numbers  # the inverse of each row
    live: Numbers  # the first `tally[_LIVE]` are the rows not yet dropped
    precedes: NDArray[np.bool_]
    cover: NDArray[np.int32]
    weight: NDArray[np.int32]  # by code, what has been added to _FIRST_WEIGHT
    loss: Numbers
    missing: NDArray[np.int16]
    moved: Numbers  # when each event of each row last moved
    tally: Numbers
    aim: Numbers  # the events of the missing order that this step is to cover
    picks: Numbers  # from here on, scratch space
    heads: Numbers
    tails: Numbers
    related: NDArray[np.int32]


_LIVE, _MISSING, _STEPS, _RANDOM = range(4)


def fits(start: Orders) -> bool:
    losses = len(start) * start.problem.count**2
    return greedy.fits(start.problem) and len(start) <= MAX_ROWS and losses <= greedy.MAX_TABLE


class LocalSearch:
    """`best` is the smallest covering set of rows so far. The strength is at least 2."""

    def __init__(self, start: Orders, seed: int, clock: Clock) -> None:
        self.best = start
        self._found_at = 0
        events, size = start.problem, len(start)
        count, strength = events.count, events.strength
        rows = start.cells.astype(np.int64)
        longest = max(comb(count, length) for length in range(strength))
        self._board = Board(
            rows=rows,
            places=np.argsort(rows),
            live=np.arange(size),
            precedes=events.precedes,
            cover=np.zeros(count**strength, np.int32),
            weight=np.zeros(count**strength, np.int32),
            loss=np.zeros((size, count, count), np.int64),
            missing=np.empty((perm(count, strength), strength), np.int16),
            moved=np.full((size, count), -_NEVER),
            tally=np.array([size, 0, 0, seed]),
            aim=np.zeros(strength, np.int64),
            picks=np.zeros(strength, np.int64),
            heads=np.zeros(longest, np.int64),
            tails=np.zeros(longest, np.int64),
            related=np.empty(perm(count, strength), np.int32),
        )
        for first in range(count):
            clock.tick()
            _enter(self._board, first)

    @property
    def idle_steps(self) -> int:
        """The steps since `best` last changed."""
        return int(self._board.tally[_STEPS]) - self._found_at

    def advance(self, steps: int, clock: Clock) -> None:
        """Looks for one row fewer than `best` has, which must be two or more. It can resume."""
        board = self._board
        size = board.tally[_LIVE]
        if size == len(self.best):
            _drop(board, int(board.loss.sum(axis=(1, 2))[board.live[:size]].argmin()))
        _repair(board, steps, clock.flag)
        if board.tally[_MISSING] == 0:
            rows = board.rows[board.live[: board.tally[_LIVE]]]
            self.best = Orders(self.best.problem, rows.astype(np.int16), "local search")
            self._found_at = int(board.tally[_STEPS])


@helper
def _enter(board: Board, first: int) -> None:
    """Records the orders that begin with this event, whose part of `cover` fits the cache."""
    block = len(board.cover) // len(board.precedes)
    for row in range(len(board.rows)):
        for i in range(_orders_from(board, row, first)):
            board.cover[first * block + board.tails[i]] += MAX_ROWS + row
    for code in range(first * block, (first + 1) * block):
        if 0 < board.cover[code] < 2 * MAX_ROWS:
            _charge(board, board.cover[code] - MAX_ROWS, code, 1)


@helper
def _drop(board: Board, position: int) -> None:
    row, block = board.live[position], len(board.cover) // len(board.precedes)
    board.tally[_LIVE] -= 1
    board.live[position] = board.live[board.tally[_LIVE]]
    for first in range(len(board.precedes)):
        for i in range(_orders_from(board, row, first)):
            _release(board, row, first * block + board.tails[i])


@helper
def _repair(board: Board, steps: int, flag: Flag) -> None:
    for _ in range(steps):
        if board.tally[_MISSING] == 0 or halted(flag):
            return
        board.tally[_STEPS] += 1
        slot = _below(board, board.tally[_MISSING])
        for i in range(len(board.aim)):
            board.aim[i] = board.missing[slot, i]
        row, event, place, cost = _cheapest_move(board)
        if cost >= 0:
            board.weight[_code(board, slot)] += 1
        if cost == _NEVER:
            _force(board, board.live[_below(board, board.tally[_LIVE])])
        else:
            _slide(board, row, event, place)


@inner
def _cheapest_move(board: Board) -> tuple[int, int, int, int]:
    """The best slide of one event that covers the aim: its row, event, new place and cost."""
    aim, best, least = board.aim, (0, 0, 0, _NEVER), _NEVER
    for index in range(len(aim)):
        event = aim[index]
        related = _list_related(board, event)
        for position in range(board.tally[_LIVE]):
            row = board.live[position]
            place = _place_that_covers(board, row, index)
            if place < 0 or board.tally[_STEPS] - board.moved[row, event] <= _TENURE:
                continue
            cost = _loss(board, row, event, place)
            if cost == _NEVER:
                continue
            cost -= _gain(board, row, event, place, related)
            # Of equal moves, short ones are quicker to make.
            rank = (cost << 16) + abs(place - board.places[row, event]) * 8 + _below(board, 32)
            if rank < least:
                best, least = (row, event, place, cost), rank
    return best


@inlined
def _place_that_covers(board: Board, row: int, index: int) -> int:
    """The nearest place for event `index` of the aim, or -1 if its others are out of order."""
    aim, last = board.aim, -1
    for i in range(len(aim)):
        if i != index:
            if board.places[row, aim[i]] < last:
                return -1
            last = board.places[row, aim[i]]
    is_early = index > 0 and board.places[row, aim[index]] < board.places[row, aim[index - 1]]
    return int(board.places[row, aim[index - 1 if is_early else index + 1]])


@inlined
def _loss(board: Board, row: int, event: int, place: int) -> int:
    old, total = board.places[row, event], 0
    for passed in range(min(old + 1, place), max(old, place + 1)):
        other = board.rows[row, passed]
        earlier, later = (event, other) if old < place else (other, event)
        if board.precedes[earlier, later]:
            return _NEVER
        total += board.loss[row, earlier, later]
    return total


@inlined
def _list_related(board: Board, event: int) -> int:
    """Lists the slots of the missing orders that have this event, and counts them."""
    size = 0
    for slot in range(board.tally[_MISSING]):
        for i in range(len(board.aim)):
            if board.missing[slot, i] == event:
                board.related[size] = slot
                size += 1
    return size


@inlined
def _gain(board: Board, row: int, event: int, place: int, related: int) -> int:
    between = 2 * place + (1 if board.places[row, event] < place else -1)  # on a doubled scale
    total = 0
    for r in range(related):
        slot, last, held = board.related[r], -2, True
        for i in range(len(board.aim)):
            other = board.missing[slot, i]
            here = between if other == event else 2 * board.places[row, other]
            held &= last < here
            last = here
        if held:
            total += board.weight[_code(board, slot)] + _FIRST_WEIGHT
    return total


@inner
def _force(board: Board, row: int) -> None:
    """Makes the row hold the aim: an event that is too early moves, with all that must follow."""
    for i in range(1, len(board.aim)):
        anchor, early = board.aim[i - 1], board.aim[i]
        for place in range(board.places[row, anchor] - 1, board.places[row, early] - 1, -1):
            event = board.rows[row, place]
            if event == early or board.precedes[early, event]:
                _slide(board, row, event, board.places[row, anchor])


@inner
def _slide(board: Board, row: int, event: int, place: int) -> None:
    board.moved[row, event] = board.tally[_STEPS]
    old = board.places[row, event]
    for step in range(abs(place - old)):
        _swap(board, row, old + step if old < place else old - step - 1)


@inner
def _swap(board: Board, row: int, place: int) -> None:
    """Exchanges the events at `place` and `place + 1`, and with them each order that has both."""
    count, others = len(board.precedes), len(board.aim) - 2
    a, b = board.rows[row, place], board.rows[row, place + 1]
    scale = 1
    for after in range(others + 1):
        heads = _subsequences(board, row, 0, place, others - after, board.heads)
        tails = _subsequences(board, row, place + 2, count, after, board.tails)
        for h in range(heads):
            lost = ((board.heads[h] * count + a) * count + b) * scale
            gained = ((board.heads[h] * count + b) * count + a) * scale
            for t in range(tails):
                _release(board, row, lost + board.tails[t])
                _hold(board, row, gained + board.tails[t])
        scale *= count
    board.rows[row, place], board.rows[row, place + 1] = b, a
    board.places[row, a], board.places[row, b] = place + 1, place


@inlined
def _release(board: Board, row: int, code: int) -> None:
    left = board.cover[code] - MAX_ROWS - row
    board.cover[code] = left
    if left == 0:
        _charge(board, row, code, -1)
        slot = board.tally[_MISSING]
        board.tally[_MISSING] += 1
        board.cover[code] = ~slot
        for i in range(len(board.aim) - 1, -1, -1):
            code, board.missing[slot, i] = _last_digit(board, code)
    elif left < 2 * MAX_ROWS:
        _charge(board, left - MAX_ROWS, code, 1)


@inlined
def _hold(board: Board, row: int, code: int) -> None:
    before = board.cover[code]
    if before < 0:
        board.tally[_MISSING] -= 1
        for i in range(len(board.aim)):
            board.missing[~before, i] = board.missing[board.tally[_MISSING], i]
        board.cover[_code(board, ~before)] = before
        _charge(board, row, code, 1)
    elif before < 2 * MAX_ROWS:
        _charge(board, before - MAX_ROWS, code, -1)
    board.cover[code] = max(before, 0) + MAX_ROWS + row


@inlined
def _charge(board: Board, row: int, code: int, sign: int) -> None:
    """The row becomes (1) or ceases to be (-1) the only one that holds this order."""
    weight = sign * (board.weight[code] + _FIRST_WEIGHT)
    code, later = _last_digit(board, code)
    for _ in range(1, len(board.aim)):
        code, earlier = _last_digit(board, code)
        board.loss[row, earlier, later] += weight
        later = earlier


@inlined
def _last_digit(board: Board, code: int) -> tuple[int, int]:
    rest = int(np.int64(np.uint32(code) // np.uint32(len(board.precedes))))  # quicker in 32 bits
    return rest, code - rest * len(board.precedes)


@inlined
def _code(board: Board, slot: int) -> int:
    code = 0
    for i in range(len(board.aim)):
        code = code * len(board.precedes) + board.missing[slot, i]
    return code


@inner
def _orders_from(board: Board, row: int, first: int) -> int:
    """Lists in `tails` the ends of the row's orders that begin with `first`, and counts them."""
    start, length = board.places[row, first] + 1, len(board.aim) - 1
    return _subsequences(board, row, start, len(board.precedes), length, board.tails)


@inlined
def _subsequences(
    board: Board, row: int, start: int, stop: int, length: int, codes: Numbers
) -> int:
    """Lists the codes of the subsequences of a part of the row, and counts them."""
    if length == 0:
        codes[0] = 0
        return 1
    if stop - start < length:
        return 0
    picks, size, count = board.picks, 0, len(board.precedes)
    for i in range(length):
        picks[i] = start + i
    while True:
        code = 0
        for i in range(length - 1):
            code = (code + board.rows[row, picks[i]]) * count
        for last in range(picks[length - 1], stop):
            codes[size] = code + board.rows[row, last]
            size += 1
        turn = length - 2
        while turn >= 0 and picks[turn] >= stop - length + turn:
            turn -= 1
        if turn < 0:
            return size
        picks[turn] += 1
        for i in range(turn + 1, length):
            picks[i] = picks[i - 1] + 1


@inlined
def _below(board: Board, bound: int) -> int:
    board.tally[_RANDOM] = board.tally[_RANDOM] * 6364136223846793005 + 1442695040888963407
    return int((board.tally[_RANDOM] >> 33 & 0x7FFFFFFF) * bound >> 31)
