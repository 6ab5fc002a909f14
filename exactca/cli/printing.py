"""Results for people and for scripts, and the progress line."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, cast

import typer

from exactca.cli.exits import Exit
from exactca.formats.arrays import format_array, require_format, write_array
from exactca.model.errors import Interrupted, NotSaved
from exactca.model.results import Bounds, Progress, Result
from exactca.runtime.files import FilePath, require_distinct, require_writable

Report = Callable[[Progress], None] | None
T = TypeVar("T")


def prepare_output(output: Path | None, *others: FilePath | None) -> None:
    if output is not None:
        require_format(output)
        require_writable(output)
        for other in others:
            require_distinct(output, other)


def run_showing_progress(call: Callable[[Report], T]) -> tuple[T, Exit | None]:
    """The result of a library call, and the exit code if something went wrong beside it."""
    try:
        with _progress_line() as report:
            return call(report), None
    except Interrupted as interruption:
        return cast(T, interruption.result), Exit.INTERRUPTED
    except NotSaved as error:
        print(f"exactca: error: {error}", file=sys.stderr)
        return cast(T, error.result), Exit.BAD_INPUT


def finish(remarks: tuple[str, ...], answered: bool, mishap: Exit | None) -> None:
    for remark in remarks:
        print(f"exactca: {remark}", file=sys.stderr)
    raise typer.Exit(mishap or (Exit.ANSWER if answered else Exit.LIMIT))


def show_result(result: Result, headline: str, as_json: bool, output: Path | None) -> None:
    """Prints the result. If the file cannot be written, the array is printed in its place."""
    saved = False
    try:
        if output is not None and result.array is not None:
            write_array(result.array, output)
            saved = True
    finally:
        print(
            _as_json(result) if as_json else _as_text(result, headline, output if saved else None)
        )


def duration(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{float(f'{seconds / length:.2g}'):,.12g} {unit}"
    return f"{seconds:.0f} s"


def _as_json(result: Result) -> str:
    names = ("status", "lower", "upper", "evidence", "lower_reason", "upper_reason", "claim")
    fields = {name: getattr(result, name) for name in (*names, "estimate")}
    problem = {"levels": result.problem.levels, "strength": result.problem.strength}
    array = {"columns": result.columns, "rows": result.rows}
    return json.dumps({**fields, **problem, **asdict(result.provenance), **array})


def bound_lines(result: Bounds[Any, Any]) -> list[str]:
    lines = [f"lower bound {result.lower} ({result.evidence}): {result.lower_reason}"]
    if result.array is not None:
        lines.append(f"upper bound {result.upper} (verified): {result.upper_reason}")
    return lines


def _as_text(result: Result, headline: str, saved: Path | None) -> str:
    lines = [headline, *bound_lines(result)]
    if result.claim is not None:
        lines.append(f"unconfirmed: the solver claims that {result.claim} rows are needed")
    if result.estimate is not None:
        lines.append(
            f"estimate: the search left open takes {duration(result.estimate)} of CPU time"
        )
    if result.array is not None:
        lines.append(f"\n{format_array(result.array)}" if saved is None else f"wrote {saved}")
    return "\n".join(lines)


@contextmanager
def _progress_line() -> Iterator[Report]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("starting", refresh_per_second=5) as status:
        yield lambda progress: status.update(Text(_describe(progress)))


def _describe(progress: Progress) -> str:
    text = f"{progress.lower} to {progress.upper or '?'} rows | {progress.task}"
    if progress.total:
        text += f" | {progress.done:,} of {progress.total:,} cases"
    if progress.seconds_left is not None:
        text += f", about {duration(progress.seconds_left)} left"
    return text
