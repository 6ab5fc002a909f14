"""Event logs: JSON Lines, or a table with a row for each event."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from exactca.formats.tables import opened_text, read_table
from exactca.harness.expressions import literal
from exactca.model.errors import InputError
from exactca.runtime.files import FilePath, atomic_write

Log = FilePath | Iterable[Mapping[str, Any]]
Entry = tuple[int, dict[str, Any], Any]  # a line, its fields, and a small form to keep of them


def read_log(log: Log, wanted: set[str]) -> Iterator[Entry]:
    """A table's header may spell the `wanted` fields in another letter case."""
    if isinstance(log, Iterable) and not isinstance(log, str):
        return ((line, dict(event), dict(event)) for line, event in enumerate(log, 1))
    return _rows(log, wanted) if Path(log).suffix.lower() in (".csv", ".tsv") else _lines(log)


def restored(kept: Any) -> dict[str, Any]:
    return dict(json.loads(kept) if isinstance(kept, str) else kept)


def write_log(events: Iterable[Mapping[str, Any]], path: FilePath) -> None:
    with atomic_write(path) as file:
        file.writelines(f"{json.dumps(event)}\n".encode() for event in events)


def _lines(path: FilePath) -> Iterator[Entry]:
    decode = json.JSONDecoder().decode
    with opened_text(path) as file:
        for line, text in enumerate(file, 1):
            try:
                fields = decode(text)
            except (ValueError, RecursionError):
                fields = None
            if type(fields) is dict:
                yield line, fields, text
            elif text.strip():
                raise InputError(
                    f"{path}, line {line}: {text.strip()[:40]!r} is not a JSON object; "
                    "give one on each line, or end a table's name in .csv"
                )


def _rows(path: FilePath, wanted: set[str]) -> Iterator[Entry]:
    table, value = read_table(path), lru_cache(4096)(literal)
    absent = {name.casefold(): name for name in wanted - {*table.header}}
    header = [
        name if name in wanted else absent.get(name.casefold(), name) for name in table.header
    ]
    if len(set(header)) < len(header):
        raise InputError(f"{path}: two columns have the same name; give each its own")
    for place, row in zip(table.places[1:], table.rows, strict=True):
        if row == table.header:
            raise InputError(f"{path}, {place}: the header comes again; remove it")
        fields = {name: value(cell) for name, cell in zip(header, row, strict=True) if cell}
        yield int(place.split()[1]), fields, fields
