"""Three ways to say in CNF that an array covers. encodings/ has a page for each."""

from collections.abc import Iterator

from exactca.encodings.clauses import Grid, Pool, by_symbol, either, witnessed_sets
from exactca.formats.dimacs import Block
from exactca.model.problem import Problem


def matrix(problem: Problem, cells: Grid, pool: Pool) -> Iterator[Block]:
    """One-hot cells. Each tuple has a witness row, whose cells hold it."""
    yield from _one_hot(cells)
    for columns, witnesses in witnessed_sets(problem, len(cells), pool):
        yield either(one_of=witnesses)
        for place, column in enumerate(columns):
            yield either(-by_symbol(witnesses, place), cells.of(column)[..., None])


def compound(problem: Problem, cells: Grid, pool: Pool) -> Iterator[Block]:
    """Hnich's: the tuple of each row and column set is a variable, channelled both ways."""
    yield from _one_hot(cells)
    for columns, tuples in witnessed_sets(problem, len(cells), pool):
        yield either(one_of=tuples)
        for place, column in enumerate(columns):
            agreeing, symbols = by_symbol(tuples, place), cells.of(column)
            yield either(-agreeing, symbols[..., None])
            yield either(-symbols, one_of=agreeing)


def order(problem: Problem, above: Grid, pool: Pool) -> Iterator[Block]:
    """Banbara's mixed encoding: a cell's variable s says that its symbol is above s."""
    for run in above.runs():
        steps = above.of(run)
        yield either(-steps[..., 1:], steps[..., :-1])
    for columns, witnesses in witnessed_sets(problem, len(above), pool):
        yield either(one_of=witnesses)
        for place, column in enumerate(columns):
            agreeing, steps = by_symbol(witnesses, place), above.of(column)[..., None]
            yield either(-agreeing[:, :, 1:], steps)
            yield either(-agreeing[:, :, :-1], -steps)


def channel(above: Grid, cells: Grid) -> Iterator[Block]:
    """Makes one-hot `cells` follow the order variables."""
    for run in cells.runs():
        steps, symbols = above.of(run), cells.of(run)
        yield either(-symbols[..., 1:], steps)
        yield either(-symbols[..., :-1], -steps)
        yield either(one_of=symbols)
        yield either(symbols[..., 1:-1], -steps[..., :-1], steps[..., 1:])


def _one_hot(cells: Grid) -> Iterator[Block]:
    for run in cells.runs():
        symbols = cells.of(run)
        yield either(one_of=symbols)
        for symbol in range(1, symbols.shape[-1]):
            yield either(-symbols[..., :symbol], -symbols[..., symbol, None])
