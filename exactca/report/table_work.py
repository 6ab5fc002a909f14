"""Shares the time among the cells of a table. Each turn is a run that knows all findings so far."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from exactca.certificate.steps import Bound
from exactca.model.array import Array
from exactca.model.errors import OutOfTime, TooLarge
from exactca.model.problem import Problem
from exactca.model.results import Progress, Result
from exactca.prove.gap import Gap
from exactca.prove.run import Options, Run
from exactca.report.table_checkpoint import TableCheckpoint
from exactca.runtime.clock import now

_GLANCE = 0.05  # seconds of local search that follow a cell's first array
_FIRST_TURN, _GROWTH = 1.0, 8  # few turns, since only finished cases outlive one


@dataclass
class Task:
    """A cell that is being worked on."""

    label: str
    problem: Problem
    left: float  # seconds of its time limit; none once it is closed
    array: Array | None = None  # the best that has been verified
    cpu_seconds: float = 0.0
    cases: int = 0
    remarks: list[str] = field(default_factory=list)


class Work:
    def __init__(self, options: Options, checkpoint: TableCheckpoint, proofs: Path | None) -> None:
        """With `proofs`, a file that is never written, refutations keep what a check needs."""
        self._options, self._checkpoint, self._proofs = options, checkpoint, proofs
        self._found = checkpoint.findings()

    def close_gaps(self, tasks: Sequence[Task]) -> None:
        """An array for every cell, then ever longer turns for the cells that are still open.

        Easier cells go first, since their lower bounds serve the harder ones.
        """
        tasks = sorted(tasks, key=lambda task: _hardness(task.problem))
        for task in tasks:
            self._turn(task, task.left, lambda gap: gap.improve(_GLANCE))
        seconds = _FIRST_TURN
        while tasks := [task for task in tasks if task.left > 0]:
            for task in tasks:
                is_last = task.left < 2 * seconds
                self._turn(task, task.left if is_last else seconds, Gap.minimise)
                task.left = 0 if is_last else task.left
            seconds *= _GROWTH

    def conclude(
        self,
        task: Task,
        certificate: Path | None,
        seconds: float,
        take: Callable[[Result, Bound], None],
    ) -> None:
        """Hands over a cell's result, even if its certificate fails to be saved."""
        run = self._run(task, {"time_limit": seconds, "certificate": certificate})

        def work() -> None:
            self._teach(run, task)
            result = Gap(run).result("optimal" if _is_closed(run) else "bounded", run.best)
            cost = round(task.cpu_seconds + result.provenance.cpu_seconds, 2)
            made = replace(result.provenance, cpu_seconds=cost, cases=task.cases)
            remarks = (*task.remarks, *result.remarks)
            take(replace(result, provenance=made, remarks=remarks), run.bound)

        run.perform(work)

    def _turn(self, task: Task, seconds: float, search: Callable[[Gap], None]) -> None:
        found, started = self._found, now()
        earlier = self._checkpoint.begin_turn(task.problem.normal)
        seed = (self._options.get("seed", 0) + earlier) % 2**32  # or it would repeat itself
        seen: set[Array | Bound | None] = {None}

        def keep() -> None:
            for bound in run.space.known:
                if bound not in seen:
                    seen.add(bound)
                    found.bounds.append(bound)
                    self._checkpoint.keep_bound(bound)
            if run.best is not None and run.best not in seen:
                seen.add(run.best)
                found.arrays[run.problem] = run.best
                self._checkpoint.keep_array(run.best)

        def work() -> None:
            self._teach(run, task)
            seen.update([run.best, *run.space.known])
            run.space.runner.checkpoint = self._checkpoint
            try:
                with suppress(OutOfTime):
                    if not _is_closed(run):
                        search(Gap(run))
            except TooLarge as error:
                task.remarks.append(str(error))
                task.left = 0
            keep()
            task.array = run.best
            task.left = 0 if _is_closed(run) else task.left - (now() - started)
            task.cpu_seconds += run.provenance.cpu_seconds
            task.cases += run.provenance.cases

        options: Options = {"time_limit": seconds, "seed": seed, "certificate": self._proofs}
        run = self._run(task, options, keep)
        run.perform(work)

    def _run(
        self, task: Task, options: Options, on_progress: Callable[[], None] | None = None
    ) -> Run:
        def report(progress: Progress) -> None:
            if on_progress is not None:
                on_progress()
            if (show := self._options.get("progress")) is not None:
                name = f"{task.label} at strength {task.problem.strength}"
                show(replace(progress, task=f"{name} | {progress.task}"))

        return Run(task.problem, {**self._options, **options, "progress": report})

    def _teach(self, run: Run, task: Task) -> None:
        for bound in self._found.bounds_for(run.problem):
            run.space.learn(bound)
        if task.array is not None:
            run.learn(task.array, is_verified=True)
        if (array := self._found.array_for(run.problem)) is not None:
            with suppress(TooLarge):  # to verify
                run.learn(array)


def _is_closed(run: Run) -> bool:
    return run.best is not None and len(run.best) == run.bound.lower


def _hardness(problem: Problem) -> tuple[int, int, int]:
    return problem.strength, problem.width, sum(problem.levels)
