"""The steps of a proof in words."""

from exactca.certificate import steps
from exactca.certificate.steps import Bound, Extension, Step


def statement(step: Step) -> str:
    problem = step.problem
    if isinstance(step, Bound):
        return f"{problem.number_name} >= {step.lower}"
    assert isinstance(step, Extension)
    name = problem.array_name(step.rows)
    return f"the first {_count(step.width, 'column')} of any {name}: {_classes(step)}"


def reason(step: Bound) -> str:
    """One line, down to the step that does the work."""
    columns, tuples = 0, 1
    while isinstance(step, steps.Derivation) and (
        columns or isinstance(step.premise, steps.Derivation)
    ):
        columns, tuples = columns + 1, tuples * step.problem.levels[step.column]
        step = step.premise
    if columns:
        needs = f"{statement(step)} rows ({reason(step)})"
        return f"each of the {tuples} tuples of {columns} columns needs {needs}"
    if isinstance(step, steps.Derivation | steps.Relaxation):
        return f"{argument(step)} ({reason(step.premise)})"
    return argument(step)


def argument(step: Step) -> str:
    problem, name = step.problem, step.problem.array_name(step.rows)
    match step:
        case steps.Product():
            return f"one set of {_count(problem.strength, 'column')} has {problem.block} tuples"
        case steps.Theorem():
            return f"the theorem of {step.name}"
        case steps.Relaxation():
            return f"any array can be cut down, and {statement(step.premise)}"
        case steps.Derivation():
            level = problem.levels[step.column]
            return f"each of a column's {level} symbols needs {statement(step.premise)} rows"
        case steps.Weights():
            return "the tuples weigh more than fewer rows can hold"
        case steps.Refutation():
            return f"no {name}: its SAT formula is unsatisfiable"
        case steps.Exhaustion() if len(step.source.classes):
            listed = f"{_classes(step.source)} of {step.source.width} columns"
            return f"no {name}: {listed}, and none can be completed"
        case steps.Exhaustion():
            return f"no {name}: a classification finds no {_count(step.source.width, 'column')}"
        case steps.Gluing():
            count = sum(len(listed.classes) for listed in step.slices)
            return f"no {name}: its slices ({_count(count, 'class')}) cannot be glued"
        case steps.Filling():
            return f"no {name}: an exhaustive search, cell by cell"
        case steps.Extension():
            return f"{_count(len(step.orders), 'extension')} mapped onto them"
    raise TypeError(step)


def _classes(step: Extension) -> str:
    return _count(len(step.classes), "class")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")
