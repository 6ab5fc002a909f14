"""One question put to one engine, in a process of its own, under limits of time and memory."""

import json
import math
import pickle
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from exactca.model.errors import InputError, OutOfTime
from exactca.model.problem import Problem
from exactca.runtime.children import Child, python
from exactca.runtime.clock import Clock

_SAMPLE_SECONDS = 0.05
_GRACE_SECONDS = 300  # an engine keeps its own limit, which leaves out the time to compile


class Answer(StrEnum):
    EXISTS = "exists"
    NONE = "none"
    CLAIM = "claims none"
    UNKNOWN = "unknown"
    TOO_LARGE = "too large"
    OUT_OF_MEMORY = "out of memory"
    FAILED = "failed"


@dataclass(frozen=True)
class Limits:
    seconds: float  # 0 for none
    megabytes: float  # 0 for none
    jobs: int
    seed: int


@dataclass(frozen=True)
class Trial:
    stated: Problem
    problem: Problem  # its analysed form, which the engines take and the cells follow
    rows: int
    engine: str | None  # None asks `decide` for a certified answer
    limits: Limits
    method: str | None = None  # of `generate`, which then runs in place of any engine


@dataclass(frozen=True)
class Measurement:
    answer: Answer
    seconds: float  # by the wall, from when the engine is loaded, less any compiling
    cpu_seconds: float | None = None  # of the whole process and its children
    megabytes: float = 0  # the peak of their resident memory
    statistics: dict[str, int] = field(default_factory=dict)
    cells: list[list[int]] | None = None  # the engine's array, not yet verified
    remark: str = ""


def measure(trial: Trial) -> Measurement:
    with TemporaryDirectory(prefix="exactca-") as name:
        folder, started = Path(name), time.monotonic()
        (folder / "trial").write_bytes(pickle.dumps(trial))
        with (
            (folder / "errors").open("wb") as errors,
            Child(python("exactca.report.trial_worker", name), stderr=errors) as child,
        ):
            peak, cut_short = _watch(child, trial.limits)
        if cut_short is None and child.process.returncode == 0:
            return replace(_reply(folder), megabytes=peak)
        seconds = time.monotonic() - started
        if cut_short is not None or child.process.returncode == -9:
            return Measurement(cut_short or Answer.OUT_OF_MEMORY, seconds, None, peak)
        last = (folder / "errors").read_text(errors="replace").strip().rpartition("\n")[2]
        remark = last or f"exit code {child.process.returncode}"
        return Measurement(Answer.FAILED, seconds, None, peak, remark=remark)


def _reply(folder: Path) -> Measurement:
    reply = json.loads((folder / "reply.json").read_text())
    if "refusal" in reply:
        raise InputError(reply["refusal"])
    return Measurement(**reply | {"answer": Answer(reply["answer"])})


def _watch(child: Child, limits: Limits) -> tuple[float, Answer | None]:
    """Samples memory until the child ends or passes a limit, which is then the answer."""
    backstop, peak = Clock((limits.seconds or math.inf) + _GRACE_SECONDS), 0.0
    while not backstop.expired:
        peak = max(peak, _megabytes(child.process.pid))
        if peak > limits.megabytes > 0:
            return peak, Answer.OUT_OF_MEMORY
        with suppress(OutOfTime):
            child.wait(Clock(_SAMPLE_SECONDS))
            return peak, None
    return peak, Answer.UNKNOWN


def _megabytes(pid: int) -> float:
    total = 0
    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(pid)
        for process in [head, *head.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total / 1e6
