"""The child of a `OneShot`.

Standard output is a file that holds the formula, and then the answer in its place. Standard
input is an empty file that takes the proof: no other handle reaches a child on every system.
"""

import os
import sys
from array import array

import pysolvers
from pysat.solvers import Solver

from exactca.engines.sat.job import PROVER


def main(seed: int, prove: int) -> None:
    with open(os.dup(1), "r+b") as file, open(0, "r+b", closefd=False) as proof:
        os.dup2(2, 1)  # whatever a solver prints is no answer
        file.seek(0)
        numbers = array("i", file.read())
        solver = Solver(name=PROVER)
        solver.configure({"lrat": prove, "binary": 1, "seed": seed % 2**30})
        # python-sat's public interface gives only DRAT, and only in memory.
        trace = pysolvers.cadical195_tracepr(solver.solver.cadical, proof) if prove else None
        start = 0
        while start < len(numbers):
            end = numbers.index(0, start)
            solver.solver.add_clause(numbers[start:end])
            start = end + 1
        is_satisfiable = solver.solve()
        if is_satisfiable is None:
            raise RuntimeError("the solver stopped with no answer")
        if trace is not None:
            pysolvers.flushpr(trace)
        file.seek(0)
        file.truncate()
        file.write(array("i", [is_satisfiable, *(x for x in solver.get_model() or () if x > 0)]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
