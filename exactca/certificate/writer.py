"""Writes a certificate: gzip over lines of JSON, each followed by its raw tables."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from exactca.certificate.event_steps import OrderBound
from exactca.certificate.schema import (
    CELLS,
    EVENTS,
    INDICES,
    KINDS,
    MAGIC,
    MODEL,
    VERSION,
    Certificate,
    Cites,
    Field,
    Lists,
    OrderCertificate,
    Table,
    kind_of,
)
from exactca.certificate.steps import Blob, Step, in_order
from exactca.model.events import Events
from exactca.model.problem import Problem


def write_certificate(certificate: Certificate | OrderCertificate, file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
        packed.writelines(_pieces(certificate))


def _pieces(certificate: Certificate | OrderCertificate) -> Iterator[bytes]:
    facts = certificate.facts if isinstance(certificate, Certificate) else None
    steps = in_order(*(step for step in (facts, certificate.conclusion) if step))
    head, fields, values = _head(certificate.problem, len(steps))
    if certificate.array is not None:
        fields, values = {**fields, "array": CELLS}, {**values, "array": certificate.array.cells}
    yield b"%s%d\n" % (MAGIC, VERSION)
    yield from _record(head, fields, values, {})
    numbers = {step: number for number, step in enumerate(steps, 1)}
    for step in steps:
        record = {"kind": kind_of(step), "rows": step.rows}
        if not isinstance(step, OrderBound) and step.problem.is_plain:
            record |= _levels(step.problem)
        yield from _record(record, KINDS[kind_of(step)][1], vars(step), numbers)


def _head(
    problem: Problem | Events, steps: int
) -> tuple[dict[str, Any], dict[str, Field], dict[str, Any]]:
    """The record that states the problem, and the fields and values that `_record` adds to it."""
    if isinstance(problem, Events):
        stated = {"events": problem.names, "steps": steps, "strength": problem.strength}
        return stated, EVENTS, {"rules": problem.rules}
    names = [[column.name, list(column.values)] for column in problem.columns]
    is_named = problem.columns != Problem.of(problem.levels, 1).columns
    head = {
        "names": names if is_named else None,
        "steps": steps,
        "model": not problem.is_plain,
        **_levels(problem),
    }
    return (head, {}, {}) if problem.is_plain else (head, MODEL, _model(problem))


def _levels(problem: Problem) -> dict[str, Any]:
    return {"levels": problem.levels, "strength": problem.strength}


def _model(problem: Problem) -> dict[str, Any]:
    return {
        "negative": [column.negative for column in problem.columns],
        "groups": [(group.strength, *group.columns) for group in problem.groups],
        "gates": problem.logic.gates,
        "clauses": problem.logic.clauses,
        "seeds": [seed.points for seed in problem.seeds],
    }


def _record(
    record: dict[str, Any],
    fields: Mapping[str, Field],
    values: Mapping[str, Any],
    numbers: dict[Step, int],
) -> Iterator[bytes]:
    raw: list[Iterable[bytes]] = []
    for name, field in fields.items():
        value = values[name]
        if isinstance(field, Cites):
            value = [numbers[cited] for cited in value] if field.many else numbers.get(value)
        elif isinstance(field, Table):
            raw.append([np.asarray(value, field.dtype).tobytes()])
            value = value.shape
        elif isinstance(field, Lists):
            lists = [value] if field.single else value
            parts = [len(each) for each in lists], [item for each in lists for item in each]
            raw.append([np.array(part, INDICES.dtype).tobytes() for part in parts])
            value = len(lists)
        elif field is Blob:
            raw.append(value.chunks())
            value = value.size
        record[name] = value
    yield json.dumps(record, separators=(",", ":")).encode() + b"\n"
    yield from chain(*raw)
