"""Reads an untrusted certificate as a stream, in bounded memory."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from math import prod
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactca.certificate.event_steps import OrderBound
from exactca.certificate.schema import (
    CELLS,
    EVENTS,
    INDICES,
    KINDS,
    MAGIC,
    MODEL,
    VERSION,
    Cites,
    Field,
    Lists,
    Table,
)
from exactca.certificate.shares import Facts, Share
from exactca.certificate.spool import Spool
from exactca.certificate.statement import stated_problem
from exactca.certificate.steps import Blob, Step
from exactca.model.array import Array
from exactca.model.errors import InputError, InvalidProof, TooLarge
from exactca.model.events import Events, Orders
from exactca.model.problem import Problem

MAX_LINE = 1 << 24
MAX_MEMORY = 1_500_000_000  # bytes of tables and records; an LRAT proof is never held
_CHUNK = 1 << 20
_BYTES_PER_COLUMN, _BYTES_PER_STEP = 300, 15_000  # the second also caps the number of steps
_BYTES_PER_ITEM = 100

T = TypeVar("T")


class Reader:
    """Reads the head at once. With `keep`, LRAT proofs go to temporary files and stay readable."""

    def __init__(self, file: BinaryIO, name: str, keep: bool = False) -> None:
        self._file, self._name, self._keep = gzip.GzipFile(fileobj=file, mode="rb"), name, keep
        self._memory = 0
        self._steps: list[Step] = []
        self._unread: _Streamed | None = None
        self._require_version()
        with blamed("the head"):
            head = self._record()
            self.stated = self._events(head) if "events" in head else self._columns(head)
            self._count = _typed(head, "steps", int)
            self.array, self.orders = None, None
            if head.get("array") is not None:
                cells = self._table(head, "array", CELLS)
                if isinstance(self.stated, Events) and cells.shape[1] == self.stated.count:
                    self.orders = Orders(self.stated, cells, "a certificate")
                elif isinstance(self.stated, Problem) and cells.shape[1] == self.stated.width:
                    self.array = Array(self.stated, cells, "a certificate")
                else:
                    raise InvalidProof("the array does not have the problem's columns")

    @property
    def problem(self) -> Problem:
        if isinstance(self.stated, Events):
            raise InputError(f"{self._name} is about event orders, not a covering array")
        return self.stated

    def steps(self) -> Iterator[Step]:
        """Yields each step. Unless it is kept, a proof can be read only until the next."""
        for number in range(1, self._count + 1):
            with blamed(f"step {number}"):
                self._steps.append(self._step(self._record()))
            yield self._steps[-1]
            for _ in self._unread.chunks() if self._unread is not None else ():
                pass
        if self._guarded(self._file.read, 1):  # reaching the end also tests gzip's checksum
            raise InvalidProof("there is data after the last step")

    def _require_version(self) -> None:
        try:
            line = self._file.readline(len(MAGIC) + 10)
        except gzip.BadGzipFile:
            line = b""
        except (EOFError, zlib.error) as error:
            raise InvalidProof(f"the file is truncated or damaged ({error})") from error
        version = line.removeprefix(MAGIC).strip()
        if not line.startswith(MAGIC) or not version.isdigit():
            raise InputError(f"{self._name} is not a certificate of exactca")
        if not 1 <= int(version) <= VERSION:
            raise InputError(
                f"{self._name} has format version {int(version)}, and this release reads "
                f"up to version {VERSION}; upgrade exactca"
            )

    def _columns(self, head: dict[str, Any]) -> Problem:
        levels = self._levels(head)
        model = {n: self._field(head, n, f) for n, f in MODEL.items() if head.get("model")}
        return stated_problem(levels, _typed(head, "strength", int), head.get("names"), model)

    def _events(self, head: dict[str, Any]) -> Events:
        names, strength = _typed(head, "events", list), _typed(head, "strength", int)
        rules: Any = self._field(head, "rules", EVENTS["rules"])
        try:
            return Events(Events.of(names, 1).names, strength, rules)
        except ValueError as error:  # an InputError, or a rule that is no pair
            raise InvalidProof(f"its events are malformed: {error}") from error

    def _step(self, record: dict[str, Any]) -> Step:
        if _typed(record, "kind", str) not in KINDS:
            raise InvalidProof(f"there is no kind of step {record['kind'][:40]!r}")
        kind, fields = KINDS[record["kind"]]
        self._charge(_BYTES_PER_STEP)
        values = {name: self._field(record, name, field) for name, field in fields.items()}
        problem: Any
        if not issubclass(kind, Facts | Share | OrderBound):
            problem = self._problem(record)
        elif issubclass(kind, OrderBound) != isinstance(self.stated, Events):
            raise InvalidProof("its kind does not suit the stated problem")
        else:
            problem = self.stated if issubclass(kind, OrderBound) else self.problem.normal
        return kind(problem, _typed(record, "rows", int), **values)

    def _field(self, record: dict[str, Any], name: str, field: Field) -> object:
        if isinstance(field, Table):
            return self._table(record, name, field)
        if isinstance(field, Lists):
            lists = self._lists(_typed(record, name, int), name)
            if field.single and len(lists) != 1:
                raise InvalidProof(f"{name} is not one list")
            return lists[0] if field.single else lists
        if isinstance(field, Cites):
            if field.many:
                return tuple(self._cited(item, field) for item in _typed(record, name, list))
            absent = field.optional and record.get(name) is None
            return None if absent else self._cited(record.get(name), field)
        if field is Blob:
            self._unread = _Streamed(_typed(record, name, int), self._bytes)
            return Spool(self._unread.chunks()) if self._keep else self._unread
        return _typed(record, name, field)

    def _cited(self, number: object, field: Cites) -> Step:
        if type(number) is not int or not 1 <= number <= len(self._steps):
            raise InvalidProof(f"it cites {str(number)[:20]}, which is not an earlier step")
        if not isinstance(self._steps[number - 1], field.kind):
            raise InvalidProof(f"it cites step {number}, which is of the wrong kind")
        return self._steps[number - 1]

    def _levels(self, record: dict[str, Any]) -> list[int]:
        levels = _typed(record, "levels", list)
        if not all(type(level) is int for level in levels):
            raise InvalidProof("its levels are not whole numbers")
        self._charge(len(levels) * _BYTES_PER_COLUMN)
        return levels

    def _problem(self, record: dict[str, Any]) -> Problem:
        return stated_problem(self._levels(record), _typed(record, "strength", int), None, {})

    def _lists(self, count: int, name: str) -> tuple[tuple[int, ...], ...]:
        self._charge(max(count, 0) * _BYTES_PER_ITEM)
        lengths = self._table({name: [count]}, name, INDICES).tolist()
        if min(lengths, default=0) < 0:
            raise InvalidProof(f"{name} has no proper shape")
        self._charge(sum(lengths) * _BYTES_PER_ITEM)
        items = self._table({name: [sum(lengths)]}, name, INDICES).tolist()
        return tuple(tuple(items[a:b]) for a, b in pairwise(accumulate(lengths, initial=0)))

    def _table(self, record: dict[str, Any], name: str, table: Table) -> NDArray[Any]:
        shape = _typed(record, name, list)
        if len(shape) != table.dimensions or not all(type(n) is int and n >= 0 for n in shape):
            raise InvalidProof(f"{name} has no proper shape")
        self._charge(prod(max(n, 1) for n in shape) * np.dtype(table.dtype).itemsize)
        data = bytearray()  # grown as the bytes arrive, since the shape may be a lie
        for chunk in _Streamed(prod(shape) * np.dtype(table.dtype).itemsize, self._bytes).chunks():
            data += chunk
        return np.frombuffer(data, table.dtype).reshape(shape)

    def _record(self) -> dict[str, Any]:
        line = self._guarded(self._file.readline, MAX_LINE)
        if len(line) == MAX_LINE:
            raise TooLarge(f"{self._name} has a record above the limit of {MAX_LINE:,} bytes")
        self._charge(10 * len(line))
        if not line.endswith(b"\n"):
            raise InvalidProof("the file is truncated")
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InvalidProof("the record is not JSON") from error
        if not isinstance(record, dict):
            raise InvalidProof("the record is not a JSON object")
        return record

    def _bytes(self, count: int) -> bytes:
        data = self._guarded(self._file.read, count)
        if len(data) < count:
            raise InvalidProof("the file is truncated")
        return data

    def _guarded(self, read: Callable[[int], bytes], count: int) -> bytes:
        try:
            return read(count)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InvalidProof(f"the file is truncated or damaged ({error})") from error

    def _charge(self, size: int) -> None:
        self._memory += size
        if self._memory > MAX_MEMORY:
            raise TooLarge(f"{self._name} holds more than the limit of {MAX_MEMORY:,} bytes")


@contextmanager
def blamed(place: str) -> Iterator[None]:
    """Names the place in any refusal."""
    try:
        yield
    except InvalidProof as error:
        raise InvalidProof(f"{place}: {error}") from error


class _Streamed:
    def __init__(self, size: int, read: Callable[[int], bytes]) -> None:
        self.size, self._left, self._read = size, size, read

    def chunks(self) -> Iterator[bytes]:
        while self._left > 0:
            chunk = self._read(min(self._left, _CHUNK))
            self._left -= len(chunk)
            yield chunk


def _typed(record: dict[str, Any], name: str, kind: type[T]) -> T:
    value = record.get(name)
    if type(value) is not kind:
        raise InvalidProof(f"its field {name} is missing, or is not of type {kind.__name__}")
    return value
