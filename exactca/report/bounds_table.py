"""What `table` returns, and the files that it writes."""

import json
from dataclasses import dataclass
from pathlib import Path

from exactca.formats.tables import require_format, write_table
from exactca.report.table_cells import Cell
from exactca.report.table_text import as_latex, as_markdown, as_text
from exactca.runtime.files import FilePath, atomic_write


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
        require_format(path)
        suffix = Path(path).suffix.lower()
        if suffix in (".csv", ".tsv"):
            lines = [cell.fields for cell in self.cells]
            return write_table(list(lines[0]), [list(line.values()) for line in lines], path)
        page = {".txt": as_text, ".md": as_markdown, ".tex": as_latex}.get(suffix)
        with atomic_write(path) as file:
            file.write((page(self.cells) if page else self.as_json() + "\n").encode())
