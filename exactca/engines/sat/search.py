"""The parent's side: starts a solver, gives it turns, and reads its answer."""

import json
import pickle
import shlex
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from math import prod
from typing import Any

from exactca.certificate import encoding as proof_encoding
from exactca.certificate.spool import Spool
from exactca.certificate.steps import Refutation, Searched
from exactca.encodings.cnf import ENCODINGS, SYMMETRIES, require_size
from exactca.engines.protocol import Claim, Outcome, Settings
from exactca.engines.sat.job import PROOF, PROVER, WALK, Job
from exactca.model.array import Array
from exactca.model.errors import InputError
from exactca.model.problem import Problem
from exactca.runtime.children import Child, failure, python
from exactca.runtime.clock import Clock

MAX_LITERALS = 10_000_000  # as for the checker, so that whatever is proved can be checked
_METHOD = "a SAT solver"

# A local search does best with short ways from one array to the next, and with many solutions.
_WALK_DEFAULTS = {"encoding": "order", "symmetry": "none"}


class SatSearch:
    """Decides by the solver and encoding of the options, or by the proof encoding for a proof."""

    OPTIONS = ("encoding", "symmetry", "solver", "command")

    def __init__(self, problem: Problem, rows: int, settings: Settings) -> None:
        self.statistics: dict[str, int] = {}
        self._problem, self._rows, self._certify = problem, rows, settings.certify
        # If more rows than there are different ones will do, so will that many.
        self._job = _chosen_job(problem, min(rows, prod(problem.levels)), settings)
        require_size(problem, self._job.rows, MAX_LITERALS)
        self._run: _Run | None = None
        self._outcome: Outcome | None = None
        if not problem.is_plain:  # the proof encoding is for plain problems only
            self._outcome = None if rows else Searched(problem, rows, _METHOD)
        elif rows < problem.block or (settings.certify and not settings.options):
            self._switch_to_proof()

    def decide(self, clock: Clock) -> Outcome:
        while self._outcome is None:
            clock.tick()
            run = self._run = self._run or _Run(self._job, self._problem)
            reply = run.finish(clock, self.statistics)
            self.close()
            if reply["cells"] is not None:
                self._outcome = Array(self._problem, reply["cells"], "the SAT engine")
            elif self._job.command:
                self._outcome = Claim("sat", self._rows + 1)
            elif not self._problem.is_plain:
                self._outcome = Searched(self._problem, self._rows, _METHOD)
            elif self._certify and self._job.encoding != PROOF:
                self._switch_to_proof()
            else:
                proof = run.proof if self._certify else None
                self._outcome = Refutation(self._problem, self._rows, proof_encoding.VERSION, proof)
        return self._outcome

    def close(self) -> None:
        if self._run is not None:
            self._run.close()
            self._run = None

    def _switch_to_proof(self) -> None:
        self._job = self._job._replace(encoding=PROOF, solver=PROVER, command=[])


class _Run:
    """One child at work on one job. worker.py says what its three streams carry."""

    def __init__(self, job: Job, problem: Problem) -> None:
        self.proof = Spool()
        if job.levels is None:
            pickle.dump(problem, self.proof.file)
            self.proof.file.seek(0)
        with ExitStack() as held:
            # Appending, since the child shares the position from which we read.
            self._replies = held.enter_context(tempfile.TemporaryFile("a+b", buffering=0))
            self._errors = held.enter_context(tempfile.TemporaryFile())
            command = python("exactca.engines.sat.worker", json.dumps(job))
            child = Child(command, self.proof.file, self._replies, self._errors)
            self._child = held.enter_context(child)
            self.close = held.pop_all().close

    def finish(self, clock: Clock, statistics: dict[str, int]) -> dict[str, Any]:
        """The child's reply. If the clock ends first, the child sleeps until the next call."""
        self._child.resume()
        try:
            code = self._child.wait(clock)
        finally:
            self._child.suspend()
            reply = self._reply()
            statistics.update(reply.get("statistics", {}))
        if "cells" in reply:
            return reply
        if "refusal" in reply:
            raise InputError(reply["refusal"])
        self._errors.seek(0)
        raise failure("the SAT solver", code, self._errors.read())

    def _reply(self) -> dict[str, Any]:
        self._replies.seek(0)
        whole_lines = self._replies.read().split(b"\n")[:-1]
        return dict(json.loads(whole_lines[-1])) if whole_lines else {}


def _chosen_job(problem: Problem, rows: int, settings: Settings) -> Job:
    options = settings.options
    if "solver" in options and "command" in options:
        raise InputError("solver= and command= each name the solver; give only one")
    solver = _solver_name(options["solver"]) if "solver" in options else PROVER
    if solver == WALK:
        settings = replace(settings, options={**_WALK_DEFAULTS, **options})
    return Job(
        problem.notation if problem.is_plain else None,
        problem.strength,
        rows,
        settings.seed % 2**30,
        settings.choice("encoding", ENCODINGS),
        settings.choice("symmetry", SYMMETRIES),
        solver,
        _command(options["command"]) if "command" in options else [],
    )


def _solver_name(name: str) -> str:
    from pysat.solvers import SolverNames

    known = {key: names for key, names in vars(SolverNames).items() if isinstance(names, tuple)}
    known = {key: names for key, names in known.items() if not key.startswith("_")}
    if name != WALK and not any(name in names for names in known.values()):
        choices = ", ".join([*(max(names, key=len) for names in known.values()), WALK])
        raise InputError(f"solver={name} is not known; choose from {choices}")
    return name


def _command(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"cannot read command={text}: {str(error).lower()}") from error
    if not words or shutil.which(words[0]) is None:
        raise InputError(f"command={text} names no program; put it on PATH, or give its full path")
    return words
