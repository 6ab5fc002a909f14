"""Engines by name. Each is imported on first use, since solvers are slow to load."""

from collections.abc import Callable
from importlib import import_module
from typing import cast

from exactca.engines.protocol import Search, Settings
from exactca.model.errors import InputError
from exactca.model.problem import Problem

SearchClass = Callable[[Problem, int, Settings], Search]

_CLASSES = {
    "backtrack": ("backtrack.search", "BacktrackSearch"),
    "sat": ("sat.search", "SatSearch"),
    "ilp": ("ilp", "IlpSearch"),
    "cpsat": ("cpsat", "CpSatSearch"),
}


def search_class(name: str) -> SearchClass:
    module, title = _CLASSES[name]
    return cast(SearchClass, getattr(import_module(f"exactca.engines.{module}"), title))


def parse_engine(text: str) -> tuple[str, dict[str, str]]:
    """Splits `sat:encoding=order,symmetry=lex` into the engine's name and its options."""
    name, _, listed = text.partition(":")
    if name != "auto" and name not in _CLASSES:
        raise InputError(f"there is no engine {name!r}; choose from auto, {', '.join(_CLASSES)}")
    known: tuple[str, ...] = () if name == "auto" else vars(search_class(name))["OPTIONS"]
    options = {}
    for item in filter(None, listed.split(",")):
        key, equals, value = item.partition("=")
        if not equals or key.strip() not in known:
            takes = f"key=value with the keys {', '.join(known)}" if known else "no options"
            raise InputError(f"{item!r} is no option of the engine {name}, which takes {takes}")
        options[key.strip()] = value.strip()
    return name, options
