"""CaDiCaL with a streamed LRAT proof. python-sat's public interface has only DRAT, in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pysolvers
from pysat.solvers import Solver

from exactca.engines.sat.job import PROVER


@contextmanager
def prover(seed: int, traced: bool = True) -> Iterator[Any]:
    """A solver in a child process. Its proof goes to standard input, which is an empty file.

    No other handle reaches a child on every system.
    """
    solver = Solver(name=PROVER)
    solver.configure({"lrat": int(traced), "binary": 1, "seed": seed % 2**30})
    with open(0, "r+b", closefd=False) as file:
        trace = pysolvers.cadical195_tracepr(solver.solver.cadical, file) if traced else None
        yield solver
        if trace is not None:
            pysolvers.flushpr(trace)
