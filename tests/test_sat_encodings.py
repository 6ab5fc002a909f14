import hashlib
import io
import random
from itertools import permutations, product
from math import comb, prod
from pathlib import Path

import brute
import pytest
from pysat.solvers import Solver

from exactca import Problem, encode
from exactca.certificate import encoding as proof_encoding
from exactca.encodings.cnf import ENCODINGS, SYMMETRIES, Formula

FOLDER = Path(__file__).parents[1] / "encodings"
TUNED = list(product(ENCODINGS, SYMMETRIES))
EVERY = [*TUNED, ("proof", "full")]


def clauses_of(problem, rows, encoding, symmetry):
    if encoding == "proof":
        return list(proof_encoding.clauses(problem, rows))
    blocks = Formula(problem, rows, encoding, symmetry).blocks()
    return [clause for block in blocks for clause in block.tolist()]


def solver_of(*question):
    return Solver(name="cadical195", bootstrap_with=clauses_of(*question))


def spelled(array, levels, encoding):
    """The cell literals of an array, numbered as the pages in encodings/ say."""
    cells = [(symbol, level) for row in array for symbol, level in zip(row, levels, strict=True)]
    if encoding == "order":
        values = [symbol > s for symbol, level in cells for s in range(level - 1)]
    else:
        values = [symbol == s for symbol, level in cells for s in range(level)]
    first = 2 if encoding == "proof" else 1
    return [number if value else -number for number, value in enumerate(values, first)]


@pytest.mark.parametrize(("encoding", "symmetry"), EVERY)
def test_satisfiable_exactly_when_brute_force_finds_an_array(encoding, symmetry):
    for levels, strength in brute.tiny_problems(seed=5, count=25):
        problem, least = Problem.of(levels, strength).normal, brute.minimum(levels, strength)
        for rows in (least - 1, least, least + 2):
            pigeonhole = symmetry == "none" and 7 < rows < least
            if rows and not pigeonhole:
                with solver_of(problem, rows, encoding, symmetry) as solver:
                    assert solver.solve() == (rows >= least), (levels, strength, rows)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("levels", "strength", "rows"),
    [((2, 2, 2), 2, 4), ((2, 2), 2, 5), ((4, 2), 1, 4), ((3, 3), 1, 3)],
)
def test_without_symmetry_breaking_the_models_are_the_covering_arrays(
    encoding, levels, strength, rows
):
    arrays = product(brute.all_rows(levels), repeat=rows)
    expected = {
        tuple(spelled(array, levels, encoding))
        for array in arrays
        if brute.covers(array, levels, strength)
    }
    cell_count, found = len(next(iter(expected))), set()
    with solver_of(Problem.of(levels, strength), rows, encoding, "none") as solver:
        while solver.solve():
            cells = solver.get_model()[:cell_count]
            found.add(tuple(cells))
            solver.add_clause([-literal for literal in cells])
    assert found == expected


def leader(array, levels, strength, counts):
    """The least image of an array, under the order that the proofs of symmetry breaking name."""

    def key(image):
        tallies = [
            sum(row[: depth + 1] == (0,) * depth + (symbol,) for row in image)
            for depth in range(strength - 1 if counts else 0)
            for symbol in range(levels[depth])
        ]
        return tallies, list(zip(*image, strict=True))

    columns = list(zip(*array, strict=True))
    namings = [
        [tuple(names[s] for s in column) for names in permutations(range(level))]
        for column, level in zip(columns, levels, strict=True)
    ]
    images = (
        sorted(zip(*renamed, strict=True))
        for order in permutations(range(len(levels)))
        if tuple(levels[c] for c in order) == levels
        for renamed in product(*(namings[c] for c in order))
    )
    return min(images, key=key)


def random_covering_array(levels, strength, rng):
    """Lopsided, and with repeated rows, so that counts differ and tie in many ways."""
    array = rng.choices(brute.all_rows(levels), k=rng.randrange(6))
    array += rng.sample(brute.all_rows(levels), prod(levels))
    for place in reversed(range(rng.randrange(4), len(array))):
        if brute.covers(array[:place] + array[place + 1 :], levels, strength):
            del array[place]
    return array


@pytest.mark.parametrize(
    ("levels", "strength"),
    [
        ((3, 3, 2), 1),
        ((2, 2, 2, 2), 2),
        ((3, 3, 3), 2),
        ((4, 2, 2, 2), 2),
        ((3, 3, 2, 2), 2),
        ((2, 2, 2, 2), 3),
        ((3, 2, 2, 2), 3),
        ((3, 3, 2, 2), 3),
        ((2, 2, 2, 2), 4),
    ],
)
def test_symmetry_breaking_keeps_the_leader_of_every_array(levels, strength):
    rng, problem, solvers = random.Random(1), Problem.of(levels, strength), {}
    kinds = [("proof", "full"), ("matrix", "full"), ("order", "full"), ("matrix", "lex")]
    for _ in range(8):
        array = random_covering_array(levels, strength, rng)
        leaders = {s: leader(array, levels, strength, s == "full") for s in ("full", "lex")}
        for encoding, symmetry in kinds:
            question = (problem, len(array), encoding, symmetry)
            if question not in solvers:
                solvers[question] = solver_of(*question)
            assert solvers[question].solve(spelled(leaders[symmetry], levels, encoding))
            assert not solvers[question].solve(spelled(leaders[symmetry][::-1], levels, encoding))


SHAPES = [
    ((1,), 1, 3),
    ((5, 2), 1, 5),
    ((2, 2, 2), 2, 0),
    ((3, 3, 3), 2, 8),
    ((3, 3, 3, 3, 3), 2, 11),
    ((9, 2, 2), 2, 40),
    ((4, 3, 3, 2, 2), 3, 37),
    ((2, 2, 2, 2, 2), 4, 17),
]


def test_the_proof_encoding_is_frozen():
    formulas = [clauses_of(Problem.of(v, t), rows, "proof", "full") for v, t, rows in SHAPES]
    digest = hashlib.sha256(repr(formulas).encode()).hexdigest()
    assert proof_encoding.VERSION == 1
    assert digest == "5f50f53471c2310be26b6f5312d71636d622ca2d7f9e2593a046916e47e8e0eb"


@pytest.mark.parametrize(("levels", "strength", "rows"), SHAPES)
def test_size_bounds_the_literals(levels, strength, rows):
    problem = Problem.of(levels, strength)
    size = proof_encoding.size(problem, rows)
    assert sum(map(len, proof_encoding.clauses(problem, rows))) <= size
    for encoding in ENCODINGS if rows else ():
        assert sum(block.size for block in Formula(problem, rows, encoding).blocks()) <= 2 * size


@pytest.mark.parametrize(("levels", "strength", "rows"), SHAPES)
def test_the_proof_encoding_has_nothing_that_makes_a_solver_renumber(levels, strength, rows):
    *body, last = proof_encoding.clauses(Problem.of(levels, strength), rows)
    assert last == [1]
    assert body == [[-1]] or all(len({abs(x) for x in c}) == len(c) > 1 for c in body)


def test_the_sizes_on_the_pages_are_exact():
    n, t, k, v = 30, 3, 5, 3
    sets = comb(k, t)
    tuples, one_hot = sets * v**t, n * k * (1 + comb(v, 2))
    expected = {
        "matrix": (n * (k * v + tuples), one_hot + tuples * (1 + n * t)),
        "compound": (n * (k * v + tuples), one_hot + tuples * (1 + n * t) + n * sets * t * v),
        "order": (
            n * (k * (v - 1) + tuples),
            n * k * (v - 2) + tuples + 2 * n * t * tuples * (v - 1) // v,
        ),
    }
    problem = Problem.of([v] * k, t)
    assert {name: Formula(problem, n, name, "none").counts for name in ENCODINGS} == expected


@pytest.mark.parametrize(
    ("name", "levels", "rows", "encoding", "symmetry"),
    [
        ("matrix", "3,2", 6, "matrix", "none"),
        ("compound", "3,2", 6, "compound", "none"),
        ("order", "3,2", 6, "order", "none"),
        ("symmetry-lex", "2^2", 4, "matrix", "lex"),
        ("symmetry-full", "2^2", 4, "matrix", "full"),
    ],
)
def test_the_sample_files_are_what_encode_writes(name, levels, rows, encoding, symmetry):
    written = io.BytesIO()
    encode(levels, rows, written, encoding=encoding, symmetry=symmetry)
    assert written.getvalue() == (FOLDER / f"{name}.cnf").read_bytes()
