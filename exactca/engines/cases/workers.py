"""Where batches of cases run: on threads, or on a Dask cluster."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from exactca.engines.cases.job import Harvest, Work
from exactca.model.errors import InputError
from exactca.runtime.clock import Clock, now

Timed = tuple[Harvest, float]


class Workers(Protocol):
    shortest_turn: float  # seconds, below which the overhead would swamp the work

    @property
    def count(self) -> int: ...

    def submit(self, work: Work, cases: NDArray[np.int64], clock: Clock) -> Future[Timed]: ...

    def close(self) -> None: ...


class Threads:
    shortest_turn = 0.002

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count)

    def submit(self, work: Work, cases: NDArray[np.int64], clock: Clock) -> Future[Timed]:
        return self._pool.submit(_timed, work, cases, clock)

    def close(self) -> None:
        self._pool.shutdown()


class Cluster:
    """Dask runs a lost worker's batches again by itself."""

    shortest_turn = 0.25

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "--scheduler needs Dask; install exactca with the extra [cluster]"
            ) from error
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._pool = self._client.get_executor(pure=False)

    @property
    def count(self) -> int:
        # Twice the threads, so that no worker waits for the network between two batches.
        return max(1, 2 * sum(self._client.nthreads().values()))

    def submit(self, work: Work, cases: NDArray[np.int64], clock: Clock) -> Future[Timed]:
        future: Future[Timed] = self._pool.submit(_remote, work, cases, clock.remaining)
        return future

    def close(self) -> None:
        self._pool.shutdown(wait=False)
        self._client.close()


def load(work: Work, cases: NDArray[np.int64]) -> None:
    """Loads the work's kernels, so that this is not taken for the cost of a case."""
    work(cases[:1], np.ones(1, np.uint8))


def _timed(work: Work, cases: NDArray[np.int64], clock: Clock) -> Timed:
    cpu, wall = time.thread_time(), now()
    harvest = work(cases, clock.flag)
    return harvest, max(1e-6, min(time.thread_time() - cpu, now() - wall))


def _remote(work: Work, cases: NDArray[np.int64], seconds: float) -> Timed:
    """A running task cannot be cancelled, so it brings its own clock."""
    cases = np.array(cases)  # it arrives read-only, which numba takes for another type
    load(work, cases)
    with Clock(seconds) as clock:
        return _timed(work, cases, clock)
