"""Puts fresh random questions to `auto` and to each single engine, on one core.

Half the problems are plain, and half have constraints. Each question is at or just below the size
that a moment of local search reaches. An engine gets as long as it could need to beat `auto`
by the margin, and never less than --least seconds, so that its answer can be compared.

python benchmarks/engines.py [--count 100] [--seed 0]
"""

import argparse
import random
import sys
from math import inf

import exactca
from exactca import Factor, InputError, Problem, TooLarge
from exactca.runtime.clock import now

ENGINES = ("backtrack", "sat", "cpsat", "ilp")


def random_problem(rng, constrained):
    strength = rng.choice([2, 2, 3])
    choices = [2, 2, 3, 3, 3, 4, 4] if strength == 2 else [2, 2, 2, 2, 3]
    problem = Problem.of(
        rng.choices(choices, k=rng.randint(5, 14 if strength == 2 else 10)), strength
    )
    rules = []
    for _ in range(rng.randint(1, problem.width) * constrained):
        a, b, c = (
            Factor(column.name) == rng.choice(column.values)
            for column in rng.sample(problem.columns, 3)
        )
        rules.append(rng.choice([~(a & b), ~(a & b & c), a.implies(b | c)]))
    return problem.constrained(*rules)


def questions(rng):
    while True:
        for constrained in False, True:
            problem = random_problem(rng, constrained)
            try:
                known = exactca.bounds(problem)
            except InputError:  # its rules contradict each other
                continue
            if known.upper > known.lower or rng.random() < 0.15:  # most others need no engine
                yield problem, known.upper - rng.choice([0, 1, 1])


def ask(problem, rows, engine, limit):
    started = now()  # which leaves out compiling
    try:
        status = exactca.decide(problem, rows, engine=engine, time_limit=limit, jobs=1).status
    except TooLarge:
        status = "unknown"
    return status, inf if status == "unknown" else now() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="questions that get an answer")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--least", type=float, default=1.2)
    parser.add_argument("--most", type=float, default=7, help="seconds for auto")
    arguments = parser.parse_args()
    asked = close = clashes = unanswered = 0
    for problem, rows in questions(random.Random(arguments.seed)):
        runs = {"auto": ask(problem, rows, "auto", arguments.most)}
        limit = max(arguments.least, (min(runs["auto"][1], arguments.most) - 1) / 2)
        runs |= {engine: ask(problem, rows, engine, limit) for engine in ENGINES}
        answers = {status for status, _ in runs.values()} - {"unknown"}
        is_close = runs["auto"][1] <= 2 * min(runs[engine][1] for engine in ENGINES) + 1
        times = "  ".join(f"{engine} {seconds:4.1f}" for engine, (_, seconds) in runs.items())
        print("    " if is_close else "SLOW", times, *answers, problem.array_name(rows), flush=True)
        asked, unanswered = asked + bool(answers), unanswered + (not answers)
        close, clashes = close + (is_close and bool(answers)), clashes + (len(answers) > 1)
        if asked == arguments.count:
            break
    print(f"auto is within 2 times the best engine plus 1 s on {close} of {asked} questions;")
    print(f"{clashes} disagreements; {unanswered} more questions got no answer")
    sys.exit(clashes > 0)


if __name__ == "__main__":
    main()
