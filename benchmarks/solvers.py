"""Times an engine, through `compare`, beside the textbook model on the same kind of solver.

    python benchmarks/solvers.py FOLDER [cpsat|sat]

FOLDER holds data/ladder.csv and baseline/textbook.py. Times are CPU seconds of whole processes,
on one core. A baseline that is cut short counts with the time that it had used.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from exactca import compare

BASELINES = {"cpsat": "cpsat", "sat": "kissat404"}


def time_baseline(folder, solver, question, limit):
    problem = question.problem
    case = map(str, (question.rows, problem.strength, problem.width, problem.levels[0]))
    command = [sys.executable, folder / "baseline" / "textbook.py", solver, *case]
    start = sum(os.times()[2:4])
    try:
        answer = subprocess.check_output(command, timeout=limit, text=True).strip()
    except subprocess.TimeoutExpired:
        answer = "unknown"
    return answer, sum(os.times()[2:4]) - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("engine", nargs="?", choices=BASELINES, default="cpsat")
    parser.add_argument("--tiers", nargs="+", default=["0", "1"])
    parser.add_argument("--time-limit", type=float, default=120)
    arguments = parser.parse_args()
    folder, engine, limit = arguments.folder, arguments.engine, arguments.time_limit
    ladder = folder / "data" / "ladder.csv"
    ours = compare(
        cases=ladder, tiers=arguments.tiers, engines=[engine], certify=False, time_limit=limit
    )
    if ours.faults or not all(run.answered for run in ours.runs):
        raise SystemExit("\n".join([str(ours), *ours.faults, "not every case was answered"]))
    ratios, cut_short = [], False
    for run in ours.runs:
        answer, seconds = time_baseline(folder, BASELINES[engine], run.question, limit)
        line = f"{run.question.name:15}{run.measured.answer:12}{run.measured.cpu_seconds:7.2f}"
        print(f"{line}   baseline {answer:8}{seconds:7.2f}", flush=True)
        cut_short |= answer == "unknown"
        if seconds > 1:
            ratios.append(seconds / run.measured.cpu_seconds)
    mean = f"{'at least ' if cut_short else ''}{geometric_mean(ratios):.1f}"
    print(f"{mean} times as fast, over the {len(ratios)} cases that take the baseline over 1 s")


if __name__ == "__main__":
    main()
