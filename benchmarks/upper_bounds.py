"""How often, and how soon, the array search matches the published upper bounds.

    python benchmarks/upper_bounds.py DATA                     every cell of at most 64 rows
    python benchmarks/upper_bounds.py DATA 3,7,3 2,20,3 --seeds 5      cells given as t,k,v

DATA holds published_bounds.csv. The published size only ends a run: the search never aims at it.
"""

import argparse
import csv
import time
from contextlib import suppress
from pathlib import Path

from exactca.construct.search import ArraySearch
from exactca.model.errors import OutOfTime
from exactca.model.problem import Problem
from exactca.runtime.clock import Clock


def attempt(problem: Problem, published: int, seed: int, seconds: float) -> tuple[int, float, str]:
    """The rows reached, the CPU seconds and the method."""
    search, started = ArraySearch(problem, seed), time.process_time()
    with Clock(seconds) as clock:
        first = search.begin(clock)
        with suppress(OutOfTime):
            search.shrink(published, clock)
    best = search.best or first
    return len(best), time.process_time() - started, best.origin


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("cells", nargs="*", metavar="t,k,v")
    parser.add_argument("--seconds", type=float, default=10, help="for each run")
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    with (options.data / "published_bounds.csv").open(encoding="utf-8") as file:
        published = {f"{r['t']},{r['k']},{r['v']}": int(r["upper"]) for r in csv.DictReader(file)}
    cells = options.cells or [cell for cell, rows in published.items() if rows <= 64]

    attempt(Problem.of([3] * 7, 3), 0, 0, 1.5)  # loads the kernels
    matched = 0
    for cell in cells:
        strength, width, level = map(int, cell.split(","))
        problem, rows = Problem.of([level] * width, strength), published[cell]
        runs = [attempt(problem, rows, seed, options.seconds) for seed in range(options.seeds)]
        matched += sum(reached <= rows for reached, _, _ in runs)
        results = "  ".join(f"{reached} in {seconds:.2f} s" for reached, seconds, _ in runs)
        print(f"{problem.array_name(rows):16} {results}  ({runs[0][2]})", flush=True)
    total = len(cells) * options.seeds
    print(f"{matched} of {total} runs reached the published size ({matched / total:.0%})")


if __name__ == "__main__":
    main()
