"""`sequence_solve`: the fewest orders of some events, and why there are no fewer."""

import os
from dataclasses import replace
from pathlib import Path

from exactca.certificate.schema import OrderCertificate
from exactca.certificate.writer import write_certificate
from exactca.checker.cases import Effort
from exactca.formats.events import EventsLike, as_events
from exactca.formats.levels import Strength
from exactca.model.errors import (
    InputError,
    InvalidProof,
    NotSaved,
    OutOfTime,
    SelfCheckError,
    TooLarge,
)
from exactca.runtime.clock import Clock, interruptible
from exactca.runtime.cores import core_count
from exactca.runtime.files import FilePath, atomic_write, require_distinct, require_writable
from exactca.sequences.call import Call
from exactca.sequences.gap import Gap, Report
from exactca.sequences.results import SequenceResult
from exactca.sequences.verifying import OrdersLike


def sequence_solve(
    events: EventsLike,
    strength: Strength = None,
    *,
    engine: str = "auto",
    time_limit: float = 60,
    jobs: int | None = None,
    seed: int = 0,
    certificate: FilePath | None = None,
    start: OrdersLike | None = None,
    progress: Report = None,
) -> SequenceResult:
    """The least number of rows: `optimal`, or `bounded` if a limit comes first.

    With the engine `sat`, every refutation is an LRAT proof that outside checkers can read.
    """
    call, cores = Call(time_limit, seed), core_count(jobs)
    if engine not in ("auto", "sat"):
        raise InputError(f"sequences have no engine {engine!r}; choose auto or sat")
    if certificate is not None:
        require_writable(certificate)
        if Path(certificate).exists() and not Path(certificate).is_file():
            raise InputError(f"{certificate} is not a file, so it could not be checked")
        for given in (events, start):
            require_distinct(certificate, given if isinstance(given, str | os.PathLike) else None)
    gap = Gap(as_events(events, strength), seed, "auto", progress)

    def work() -> SequenceResult:
        if start is not None:
            gap.start_from(start, call.clock)
        gap.minimise(call.clock, engine == "sat", certificate is not None, cores)
        result = gap.result(call.provenance(engine, gap.cases))
        if certificate is None:
            return result
        gap.show("checking the certificate")
        proof = OrderCertificate(result.problem, result.array, gap.bound)
        result = _certified(result, proof, certificate, call.clock)
        return replace(result, provenance=call.provenance(engine, gap.cases))

    return interruptible(work, call.clock)


def _certified(
    result: SequenceResult, proof: OrderCertificate, path: FilePath, clock: Clock
) -> SequenceResult:
    """Writes the certificate, and moves it into place unless the checker refuses it."""
    from exactca.checker.certificates import check_order_certificate
    from exactca.prove.checking import opened

    try:
        with atomic_write(path) as file:
            write_certificate(proof, file)
            file.flush()
            try:
                with opened(file.name) as reader:
                    check_order_certificate(reader, Effort(clock, 1))
            except (OutOfTime, TooLarge) as error:
                cause = str(error) or "the run ended first, so use `exactca check`"
                remark = f"{path} is written, but not checked: {cause}"
                return replace(result, remarks=(*result.remarks, remark))
    except InvalidProof as error:
        raise SelfCheckError(f"the checker refuses our own certificate: {error}") from error
    except InputError as error:
        raise NotSaved(str(error), result) from error
    return replace(result, evidence="certified")
