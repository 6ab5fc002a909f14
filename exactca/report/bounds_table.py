"""What `table` returns, and the files that it writes."""

import json
from dataclasses import dataclass

from exactca.formats.tables import format_table, write_formatted
from exactca.report.table_cells import Cell
from exactca.report.table_text import as_latex, as_markdown, as_text
from exactca.runtime.files import FilePath


@dataclass(frozen=True)
class BoundsTable:
    cells: tuple[Cell, ...]
    conflicts: tuple[str, ...]  # each with a published bound, and what its recheck showed
    remarks: tuple[str, ...]

    def __str__(self) -> str:
        return as_text(self.cells).removesuffix("\n")

    def as_json(self) -> str:
        made = self.cells[0].result.provenance
        about = {"version": made.version, "engine": made.engine, "seed": made.seed}
        cells = [cell.fields for cell in self.cells]
        return json.dumps({"cells": cells, "conflicts": self.conflicts, **about}, indent=2)

    def write(self, path: FilePath) -> None:
        """Writes the table; the suffix picks the format."""
        write_formatted(path, self._text)

    def _text(self, suffix: str) -> str:
        if suffix in (".csv", ".tsv"):
            lines = [cell.fields for cell in self.cells]
            return format_table(list(lines[0]), [list(line.values()) for line in lines], suffix)
        page = {".txt": as_text, ".md": as_markdown, ".tex": as_latex}.get(suffix)
        return page(self.cells) if page else self.as_json() + "\n"
