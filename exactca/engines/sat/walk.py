"""WalkSAT: flips variables of false clauses until none is left. It can find, never refute."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactca.formats.dimacs import Block
from exactca.runtime.jit import helper, kernel

NOISE = 0.2  # how often a random variable is flipped, when each choice breaks some clause

Ints = NDArray[np.int64]


class Lists(NamedTuple):
    """List i is `items[starts[i] : starts[i + 1]]`."""

    starts: Ints
    items: Ints


class State(NamedTuple):
    """A literal is 2 * variable, plus 1 if negated."""

    clauses: Lists
    clauses_with: Lists  # by literal
    true: NDArray[np.bool_]  # by literal
    support: Ints  # by clause: how many of its literals are true
    false_clauses: Ints  # those with no support, in the first places
    place: Ints  # of each false clause among those


def walk(blocks: Iterable[Block], variables: int, seed: int) -> list[int]:
    """The true variables of a model. With no model, it never returns."""
    held = list(blocks)
    signed = np.concatenate([block.ravel() for block in held]).astype(np.int64)
    lengths = np.concatenate([np.full(len(block), block.shape[1]) for block in held])
    literals = 2 * abs(signed) + (signed < 0)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    uses = np.bincount(literals, minlength=2 * variables + 2)
    true = np.tile([False, True], variables + 1)  # nearly all variables are false in a model
    support = np.bincount(owners[true[literals]], minlength=len(lengths))
    false_clauses = np.argsort(support, kind="stable")
    state = State(
        Lists(np.append(0, lengths.cumsum()), literals),
        Lists(np.append(0, uses.cumsum()), owners[np.argsort(literals, kind="stable")]),
        true,
        support,
        false_clauses,
        np.argsort(false_clauses),
    )
    _satisfy(state, int((support == 0).sum()), NOISE, seed)
    return np.flatnonzero(true[::2]).tolist()


@kernel
def _satisfy(state: State, false_count: int, noise: float, seed: int) -> None:
    np.random.seed(seed)
    while false_count:
        clause = state.false_clauses[np.random.randint(false_count)]
        false_count = _make_true(state, _pick(state, clause, noise), false_count)


@helper
def _pick(state: State, clause: int, noise: float) -> int:
    """A literal of the clause that breaks the fewest others, or now and then any."""
    start, end = state.clauses.starts[clause], state.clauses.starts[clause + 1]
    best, fewest, ties = 0, len(state.support) + 1, 0
    for literal in state.clauses.items[start:end]:
        starts, breaks = state.clauses_with.starts, 0
        for other in state.clauses_with.items[starts[literal ^ 1] : starts[(literal ^ 1) + 1]]:
            breaks += state.support[other] == 1
        if breaks < fewest:
            fewest, ties = breaks, 0
        if breaks == fewest:
            ties += 1
            if np.random.randint(ties) == 0:
                best = literal
    if fewest and np.random.random() < noise:
        return int(state.clauses.items[np.random.randint(start, end)])
    return best


@helper
def _make_true(state: State, literal: int, false_count: int) -> int:
    starts, items = state.clauses_with
    state.true[literal], state.true[literal ^ 1] = True, False
    for clause in items[starts[literal] : starts[literal + 1]]:
        state.support[clause] += 1
        if state.support[clause] == 1:
            false_count -= 1
            moved = state.false_clauses[false_count]
            state.false_clauses[state.place[clause]] = moved
            state.place[moved] = state.place[clause]
    for clause in items[starts[literal ^ 1] : starts[(literal ^ 1) + 1]]:
        state.support[clause] -= 1
        if state.support[clause] == 0:
            state.false_clauses[false_count], state.place[clause] = clause, false_count
            false_count += 1
    return false_count
