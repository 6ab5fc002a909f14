"""`exactca run`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Exit, Option

from exactca.cli import exits, options
from exactca.model.errors import InputError, Interrupted

if TYPE_CHECKING:
    from exactca.harness.running import RunReport


def run(
    config: Annotated[Path, Argument(metavar="CONFIG", help="The test configuration, in XML.")],
    row: Annotated[
        list[str] | None,
        Argument(metavar="[NAME=VALUE]...", help="Run this one row in place of the suites' own."),
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    log: Annotated[Path | None, Option(metavar="FILE", help="Write the calls, for trace.")] = None,
    results: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rows with pass or fail, for localize.")
    ] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For each case; 0 for none.")] = 60,
    as_json: options.Json = False,
) -> None:
    """Import and run the components that CONFIG names, and check their contracts."""
    from exactca.formats.tables import require_format
    from exactca.harness import running
    from exactca.harness.junit import write_junit
    from exactca.runtime.files import require_writable

    if junit:
        require_writable(junit)
    if results:
        require_format(results)
    if any("=" not in word for word in row or ()):
        raise InputError("after the configuration, give only a row, as NAME=VALUE for each column")
    rows = [dict(word.split("=", 1) for word in row)] if row else None
    try:
        report = running.run(config, rows, time_limit=time_limit, log=log)
        code = exits.Exit.ANSWER if report.passed else exits.Exit.FAULT
    except Interrupted as stop:
        report, code = cast("RunReport", stop.result), exits.Exit.INTERRUPTED
    for remark in report.remarks:
        print(f"exactca: {remark}", file=sys.stderr)
    if as_json:
        print(json.dumps({"passed": code == exits.Exit.ANSWER, **asdict(report)}))
    else:
        print(*_lines(report), sep="\n")
    if junit:
        write_junit(report, junit)
    if results and report.cases:
        _write_results(report, results)
    raise Exit(code)


def _write_results(report: "RunReport", path: Path) -> None:
    from exactca.harness.outcomes import write_outcomes

    cases = [(case.row, case.passed) for case in report.cases if case.row]
    if len({tuple(row) for row, _ in cases}) != 1:
        raise InputError(f"cannot write {path}: it needs <rows>, all with the same columns")
    rows = [list(row.values()) for row, _ in cases]
    write_outcomes(list(cases[0][0]), rows, [passed for _, passed in cases], path)


def _lines(report: "RunReport") -> Iterator[str]:
    failed = [(case, case.failure) for case in report.cases if case.failure]
    yield f"{len(report.cases) - len(failed):,} of {len(report.cases):,} case(s) passed"
    for case, failure in failed:
        yield f"{'ERROR' if failure.is_error else 'FAIL'} {case.suite}, {case.name}"
        yield f"    {failure.message}"
        if failure.blame:
            yield f"    blame: the {failure.blame}, {failure.culprit}"
    yield f"Methods called: {sum(map(bool, report.methods.values()))} of {len(report.methods)}"
    yield from (f"{calls:>8,}  {method}" for method, calls in report.methods.items())
    yield f"Clauses checked: {sum(c.checked > 0 for c in report.clauses)} of {len(report.clauses)}"
    for c in report.clauses:
        broken = f"  (broken {c.broken:,}x)" if c.broken else ""
        yield f"{c.checked:>8,}  {c.owner} {c.kind}: {c.text}{broken}"
