"""Writes a certificate: gzip over lines of JSON, each followed by its raw tables."""

import gzip
import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from exactca.certificate.schema import (
    CELLS,
    KINDS,
    MAGIC,
    VERSION,
    Certificate,
    Cites,
    Table,
    kind_of,
)
from exactca.certificate.steps import Blob, Step, in_order
from exactca.model.problem import Problem


def write_certificate(certificate: Certificate, file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
        packed.writelines(_pieces(certificate))


def _pieces(certificate: Certificate) -> Iterator[bytes]:
    problem, array, conclusion = certificate.problem, certificate.array, certificate.conclusion
    steps = [] if conclusion is None else in_order(conclusion)
    named = problem != Problem.of(problem.levels, problem.strength)
    yield b"%s%d\n" % (MAGIC, VERSION)
    yield _line(
        problem,
        names=[[c.name, list(c.values)] for c in problem.columns] if named else None,
        array=None if array is None else array.cells.shape,
        steps=len(steps),
    )
    if array is not None:
        yield array.cells.astype(CELLS.dtype).tobytes()
    numbers = {step: number for number, step in enumerate(steps, 1)}
    for step in steps:
        yield from _record(step, numbers)


def _record(step: Step, numbers: dict[Step, int]) -> Iterator[bytes]:
    fields = KINDS[kind_of(step)][1]
    record: dict[str, Any] = {"kind": kind_of(step), "rows": step.rows}
    for name, field in fields.items():
        value = getattr(step, name)
        if isinstance(field, Cites):
            value = [numbers[cited] for cited in value] if field.many else numbers.get(value)
        record[name] = value.shape if isinstance(field, Table) else value
        if field is Blob:
            record[name] = value.size
    yield _line(step.problem, **record)
    for name, field in fields.items():
        if isinstance(field, Table):
            yield np.asarray(getattr(step, name), field.dtype).tobytes()
        elif field is Blob:
            yield from getattr(step, name).chunks()


def _line(problem: Problem, **fields: object) -> bytes:
    record = {**fields, "levels": problem.levels, "strength": problem.strength}
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"
