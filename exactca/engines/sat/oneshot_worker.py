"""The child of a `OneShot`. Standard output is a file that holds the formula, then the answer."""

import os
import sys
from array import array

from exactca.engines.sat.tracing import prover


def main(seed: int, prove: int) -> None:
    with open(os.dup(1), "r+b") as file, prover(seed, bool(prove)) as solver:
        os.dup2(2, 1)  # whatever a solver prints is no answer
        file.seek(0)
        numbers, start = array("i", file.read()), 0
        while start < len(numbers):
            end = numbers.index(0, start)
            solver.solver.add_clause(numbers[start:end])
            start = end + 1
        if (is_satisfiable := solver.solve()) is None:
            raise RuntimeError("the solver stopped with no answer")
        file.seek(0)
        file.truncate()
        file.write(array("i", [is_satisfiable, *(x for x in solver.get_model() or () if x > 0)]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
