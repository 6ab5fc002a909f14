"""Compiled code must work when it is loaded from the cache, not only when it is fresh."""

import sys

import exactca


def test_each_recursive_kernel_is_compiled_for_one_signature(tmp_path):
    for engine in ("backtrack:route=gluing", "backtrack:route=columns", "backtrack:off=all"):
        problem = "2^5" if engine.endswith("all") else "2^6"
        rows = 9 if engine.endswith("all") else 11
        engine += "" if engine.endswith("all") else ",off=derivation"
        exactca.decide(problem, rows, 3, engine=engine, certificate=tmp_path / "proof")
    recursive = {
        f"{module.__name__}.{name}": kernel
        for module in list(sys.modules.values())
        if module.__name__.startswith("exactca.")
        for name, kernel in vars(module).items()
        if hasattr(kernel, "py_func") and name in kernel.py_func.__code__.co_names
    }
    assert len(recursive) >= 10
    assert [name for name, kernel in recursive.items() if len(kernel.signatures) > 1] == []
