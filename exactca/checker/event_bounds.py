"""The rules of the steps about event orders."""

from collections.abc import Sequence
from itertools import permutations

from exactca.certificate import event_encoding
from exactca.certificate.event_steps import (
    OrderBound,
    OrderCount,
    OrderInsertion,
    OrderPivot,
    OrderRefutation,
)
from exactca.checker import insertion
from exactca.checker.bounds import require
from exactca.checker.lrat import MAX_FORMULA, check_proof
from exactca.checker.orders import faults, gaps
from exactca.model.errors import InvalidProof, TooLarge
from exactca.model.events import Events, Orders
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock


def check_orders(orders: Orders, clock: Clock) -> None:
    for row, fault in faults(orders, clock):
        raise InvalidProof(f"row {row + 1}: {fault}")
    missing = gaps(orders, clock).missing
    require(missing == 0, f"it misses {missing:,} orders")


def check_order_bound(step: OrderBound, clock: Clock) -> None:
    require(step.rows >= 0, "its number of rows is out of range")
    events = step.problem
    match step:
        case OrderCount(chosen=chosen):
            distinct = set(chosen) & set(range(events.count))
            require(len(chosen) == len(distinct) == events.strength, "it names no set of events")
            require(step.rows < order_count(events, chosen), "those events have too few orders")
        case OrderPivot():
            require(is_free_of_strength_3(events), "it needs strength 3 and no rules")
            require(step.premise.problem == sides(events), "its premise is about another problem")
            require(step.rows <= step.premise.rows, "it claims more than its premise")
        case OrderInsertion():
            require(is_free_of_strength_3(events), "it needs strength 3 and no rules")
            require(1 <= step.rows <= insertion.MAX_ROWS, "its number of rows is out of range")
            found = insertion.list_arrays(events.count, step.rows, clock).rows
            require(found is None, "the search finds an array")
        case OrderRefutation():
            _check_refutation(step, clock)
        case _:
            raise TypeError(step)


def order_count(events: Events, chosen: Sequence[int]) -> int:
    return sum(map(events.requires, permutations(chosen)))


def is_free_of_strength_3(events: Events) -> bool:
    return events.strength == 3 and not events.rules


def sides(events: Events) -> Problem:
    """A binary column for each event but one: does it stand before that one?"""
    return Problem.of([2] * (events.count - 1), 2)


def _check_refutation(step: OrderRefutation, clock: Clock) -> None:
    require(
        step.encoding == event_encoding.VERSION,
        f"it uses event encoding {step.encoding}; a newer exactca may read it",
    )
    require(step.rows >= 1, "its number of rows is out of range")
    if max(event_encoding.size(step.problem, step.rows), step.rows) > MAX_FORMULA:
        raise TooLarge(
            f"the formula for {step.problem.array_name(step.rows)} may have more than the "
            f"{MAX_FORMULA:,} literals that the checker takes"
        )
    check_proof(event_encoding.clauses(step.problem, step.rows), step.proof, clock)
