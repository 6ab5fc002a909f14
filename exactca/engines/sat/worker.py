"""The child's side: builds the formula of one job and solves it.

Standard output takes replies, a line of JSON each, of which the last counts. Standard input is
a file that takes the LRAT proof. A problem that is not plain has none, and arrives in that file.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pysat.solvers import Solver

from exactca.certificate import encoding as proof_encoding
from exactca.engines.sat.job import PROOF, WALK, Job
from exactca.engines.sat.tracing import prover
from exactca.formats.levels import parse_levels
from exactca.model.errors import InputError
from exactca.model.problem import Problem

if TYPE_CHECKING:
    from exactca.encodings.cnf import Formula

Model = list[int]
Note = Callable[..., None]  # reports statistics, given by keyword


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a solver prints is no reply
    statistics: dict[str, int] = {}

    def reply(**fields: object) -> None:
        print(json.dumps({"statistics": statistics, **fields}), file=replies, flush=True)

    def note(**figures: int) -> None:
        statistics.update(figures)
        reply()

    job = Job(*json.loads(sys.argv[1]))
    solve = _prove if job.encoding == PROOF else _search
    if job.levels is None:
        problem = pickle.load(sys.stdin.buffer)
    else:
        problem = Problem.of(parse_levels(job.levels), job.strength)
    try:
        reply(cells=solve(problem, job, note))
    except InputError as error:
        reply(refusal=str(error))


def _prove(problem: Problem, job: Job, note: Note) -> list[list[int]] | None:
    with prover(job.seed) as solver:
        model = _solve(solver, proof_encoding.clauses(problem, job.rows), note)
    if model is None:
        return None
    values = (literal > 0 for literal in model[proof_encoding.TRUE :])
    return [
        [[next(values) for _ in range(level)].index(True) for level in problem.levels]
        for _ in range(job.rows)
    ]


def _search(problem: Problem, job: Job, note: Note) -> list[list[int]] | None:
    from exactca.encodings.cnf import Formula  # numpy is slow to load, and proofs do without it

    formula = Formula(problem, job.rows, job.encoding, job.symmetry)
    note(variables=formula.counts[0], constraints=formula.counts[1])
    if job.command:
        model = _run_command(job.command, formula)
    elif job.solver == WALK:
        from exactca.engines.sat.walk import walk

        model = walk(formula.blocks(), formula.counts[0], job.seed)
    else:
        clauses = (clause for block in formula.blocks() for clause in block.tolist())
        model = _solve(_new_solver(job), clauses, note)
    return None if model is None else formula.array(model).cells.tolist()


def _new_solver(job: Job) -> Any:
    try:
        solver = Solver(name=job.solver)
    except (AssertionError, ImportError) as error:  # some solvers need a package of their own
        raise InputError(f"solver={job.solver} cannot run: {error}") from error
    if job.solver in ("cadical195", "cadical300"):
        solver.configure({"seed": job.seed})
    return solver


def _solve(solver: Any, clauses: Iterable[list[int]], note: Note) -> Model | None:
    add, count = solver.solver.add_clause, 0
    for clause in clauses:
        add(clause)
        count += 1
    note(variables=solver.nof_vars(), constraints=count)
    satisfiable = solver.solve()
    if satisfiable is None:
        raise RuntimeError("the solver stopped with no answer")
    with suppress(NotImplementedError):  # not every solver counts them
        note(conflicts=solver.accum_stats()["conflicts"])
    return list(solver.get_model()) if satisfiable else None


def _run_command(command: list[str], formula: "Formula") -> Model | None:
    from exactca.formats.dimacs import read_model

    with tempfile.TemporaryFile() as file:
        formula.write(file)
        file.seek(0)
        try:
            done = subprocess.run(
                command, stdin=file, capture_output=True, text=True, errors="replace"
            )
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
    try:
        return read_model(done.stdout, f"the output of {command[0]}")
    except InputError as error:
        said = f" and said: {done.stderr.strip()[-300:]}" if done.stderr.strip() else ""
        raise InputError(f"{error} (it ended with code {done.returncode}{said})") from error


if __name__ == "__main__":
    main()
