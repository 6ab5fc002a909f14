"""Runs the independent parts of one step on threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from exactca.model.errors import InvalidProof
from exactca.runtime.clock import Clock, Flag


@dataclass(frozen=True)
class Effort:
    clock: Clock
    jobs: int = 1

    def for_each(self, check: Callable[[int, Flag], None], count: int) -> None:
        """Calls `check` for each number below `count`. A stopped clock never counts as success."""
        numbers = iter(range(count))

        def work(clock: Clock) -> None:
            try:
                for number in numbers:
                    if not clock.flag[0]:
                        check(number, clock.flag)
            except BaseException:
                clock.stop()
                raise

        with ThreadPoolExecutor(self.jobs) as pool, self.clock.within() as clock:
            try:
                for future in [pool.submit(work, clock) for _ in range(self.jobs)]:
                    future.result()
            except IndexError as error:
                raise InvalidProof("a case is past the checker's limits on memory") from error
            clock.tick()
