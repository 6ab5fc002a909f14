"""`classify`: every array of exactly so many rows, up to equivalence."""

from collections.abc import Iterable
from contextlib import suppress
from math import factorial
from typing import Unpack

from exactca.certificate.steps import MAX_MASK_ROWS
from exactca.checker.arrays import verified
from exactca.engines.backtrack.canonical import Canoniser
from exactca.engines.backtrack.classes import classify_by_cells, classify_by_columns, suits_columns
from exactca.engines.backtrack.layout import cells_of
from exactca.formats.levels import ProblemLike, Strength, as_problem
from exactca.model.array import Array, Cells
from exactca.model.errors import InputError, OutOfTime, TooLarge
from exactca.model.results import Classification, Evidence, Representative
from exactca.prove.run import Options, Run


def classify(
    problem: ProblemLike,
    rows: int,
    strength: Strength = None,
    *,
    count_only: bool = False,
    **options: Unpack[Options],
) -> Classification:
    """One array of each class under row, column and symbol permutation. Rows may repeat."""
    run = Run(as_problem(problem, strength), options)
    if rows < 0:
        raise InputError(f"the number of rows is {rows}; give 0 or more")
    if run.engine not in ("auto", "backtrack"):
        raise InputError(f"the engine {run.engine} cannot classify; leave out the engine")

    def work() -> Classification:
        count, listed = None, []
        evidence: Evidence = "searched"
        with suppress(OutOfTime):
            count, arrays, evidence = _search(run, rows)
            if count and not count_only:
                listed = _representatives(run, rows, arrays)
        remarks = tuple(run.remarks)
        return Classification(
            run.stated, rows, count, tuple(listed), evidence, run.provenance, remarks
        )

    return run.perform(work)


def _search(run: Run, rows: int) -> tuple[int, Iterable[Cells], Evidence]:
    problem = run.problem
    if rows < problem.block:
        return 0, [], run.certify(None, run.bound)
    if suits_columns(problem, rows, run.settings):
        proof = classify_by_columns(problem, rows, run.space, run.settings, run.clock)
        arrays = (cells_of(masks, problem.levels, rows) for masks in proof.classes)
        return len(proof.classes), arrays, run.certify(None, proof)
    if run.certificate is not None:
        raise TooLarge(
            f"only a classification by columns, of up to {MAX_MASK_ROWS} rows, has a certificate"
        )
    forms = classify_by_cells(problem, rows, run.clock)
    return len(forms), forms, "searched"


def _representatives(run: Run, rows: int, arrays: Iterable[Cells]) -> list[Representative]:
    run.show("listing the classes")
    canoniser, listed = Canoniser(run.problem.levels, rows), []
    # One-valued columns are left out of the search, and can be permuted freely.
    constant = factorial(run.stated.levels.count(1))
    try:
        for cells in arrays:
            order = canoniser.group_order(cells, run.clock.flag) * constant
            array = verified(Array(run.problem, cells, "classification"))
            listed.append(Representative(array.restored(run.stated), order))
    except OutOfTime:
        run.remarks.append(f"there was time to list only {len(listed):,} of the classes")
    return listed
