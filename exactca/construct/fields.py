"""Finite fields, as tables."""

from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from exactca.model.array import Cells


class Field(NamedTuple):
    """An element is a polynomial over a prime field, numbered by its coefficients as digits."""

    add: Cells
    times: Cells
    powers: Cells  # of one element that generates all the others but 0


def prime_factors(number: int) -> list[int]:
    """The different primes that divide a number, rising."""
    primes, trial = [], 2
    while trial * trial <= number:
        if number % trial == 0:
            primes.append(trial)
            while number % trial == 0:
                number //= trial
        trial += 1
    return [*primes, number] if number > 1 else primes


def is_prime_power(number: int) -> bool:
    return len(prime_factors(number)) == 1


def next_prime_power(least: int) -> int:
    return next(filter(is_prime_power, count(least)))


@lru_cache(maxsize=8)
def field(order: int) -> Field:
    [prime] = prime_factors(order)
    digits = np.arange(prime, dtype=np.int16)
    add = digit_sum = (digits[:, None] + digits) % prime
    while len(add) < order:
        add = (add[:, None, :, None] * prime + digit_sum[:, None]).reshape(len(add) * prime, -1)
    cycles = (_powers_of_x(add, prime, overflow) for overflow in range(1, order))
    powers = np.array(next(c for c in cycles if len(set(c) - {0}) == order - 1), np.int16)
    logs = np.argsort(powers).astype(np.int16)
    times = np.zeros_like(add)
    times[1:, 1:] = powers[(logs[:, None] + logs) % (order - 1)]
    return Field(add, times, powers)


def _powers_of_x(add: Cells, prime: int, overflow: int) -> list[int]:
    """1, x, x^2, ... in the ring where x^degree = overflow. It is a field if they all differ."""
    multiples, powers = [0], [1]
    for _ in range(prime - 1):
        multiples.append(add[multiples[-1], overflow])
    for _ in range(len(add) - 2):
        top, shifted = divmod(powers[-1] * prime, len(add))
        powers.append(int(add[shifted, multiples[top]]))
    return powers
