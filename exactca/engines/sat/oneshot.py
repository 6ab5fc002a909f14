"""Solves any formula in a child process, with an LRAT proof if asked."""

import tempfile
from array import array
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from exactca.certificate.spool import Spool
from exactca.runtime.children import Child, failure, python
from exactca.runtime.clock import Clock


class OneShot:
    """The solver starts at once. For a proof, no clause but the last may be a unit.

    Nor may any repeat a variable, since CaDiCaL would then number the clauses anew.
    """

    def __init__(
        self, clauses: Iterable[Sequence[int]], clock: Clock, prove: bool = True, seed: int = 0
    ) -> None:
        self.proof = Spool()
        numbers = array("i")
        for count, clause in enumerate(clauses):
            numbers.extend(clause)
            numbers.append(0)
            if count % 10_000 == 0:
                clock.tick()
        with ExitStack() as held:
            self._formula = held.enter_context(tempfile.TemporaryFile(buffering=0))
            self._errors = held.enter_context(tempfile.TemporaryFile())
            self._formula.write(numbers)
            command = python("exactca.engines.sat.oneshot_worker", str(seed), str(int(prove)))
            child = Child(command, self.proof.file, self._formula, self._errors)
            self._child = held.enter_context(child)
            self.close = held.pop_all().close

    @property
    def is_finished(self) -> bool:
        return self._child.process.poll() is not None

    def suspend(self) -> None:
        """Until the next call of `finish`."""
        self._child.suspend()

    def finish(self, clock: Clock) -> set[int] | None:
        """The true variables of a solution, or None. At OutOfTime the solver goes on running."""
        self._child.resume()
        if code := self._child.wait(clock):
            self._errors.seek(0)
            raise failure("the SAT solver", code, self._errors.read())
        self._formula.seek(0)
        is_satisfiable, *variables = array("i", self._formula.read())
        return set(variables) if is_satisfiable else None
