"""The checking proxy, which stands between a component and everything that calls it."""

import inspect
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any, NoReturn

from exactca.harness.expressions import evaluate
from exactca.harness.plan import Clause, Component, Failure, Kind

TESTER = "the test case"
_SPECIAL = "call len bool iter next contains getitem setitem delitem enter exit eq hash str repr"


class Breach(BaseException):
    """Ends a case. It is reported before it is raised, so no component can swallow it."""


class _Calls(threading.local):
    """What one thread is in the middle of."""

    def __init__(self) -> None:
        self.stack: list[Checker] = []
        self.judging = False  # the calls that a clause makes are not checked


class Checker:
    """Checks the calls to one object, and tells `report` of all that happens."""

    _calls = _Calls()

    def __init__(self, component: Component, target: object, report: Callable[..., None]) -> None:
        self.component, self.target, self._report = component, target, report
        self.methods = {
            name
            for name in dir(target)
            if name[0] != "_" and inspect.isroutine(inspect.getattr_static(target, name, None))
        } | {clause.method for clause in component.clauses if clause.method}
        self.proxy = _proxy(self)

    def call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        function, stack, name = getattr(self.target, method), self._calls.stack, self.component.name
        if self._calls.judging:
            return function(*args, **kwargs)
        caller = stack[-1].component.name if stack else TESTER
        try:
            arguments = _bound(function, args, kwargs)
        except TypeError as error:
            self.breach(Failure("call", "caller", caller, f"{name}.{method}: {error}"))
        self._report("call", name, method, {key: plain(v) for key, v in arguments.items()})
        self.check("precondition", method, arguments, caller)
        olds = {i: self._olds(c, arguments) for i, c in self._clauses("postcondition", method)}
        outermost = self not in stack  # in a call that comes back, the invariant may be broken
        stack.append(self)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:  # a Breach too may leave this component half done
            vars(error).setdefault("_raised_by", name)
            self._report("raise", name, method, {"error": type(error).__name__})
            if outermost:
                self.check("invariant", method)
            raise
        finally:
            stack.pop()
        if inspect.iscoroutine(result):
            result.close()
            self.breach(Failure("call", None, None, f"{name}.{method} is async; wrap it"))
        self._report("return", name, method, {"result": plain(result)})
        try:
            self.check("postcondition", method, arguments | {"result": result}, olds=olds)
        finally:
            if outermost:
                self.check("invariant", method)
        return result

    def check(
        self,
        kind: Kind,
        method: str,
        names: Mapping[str, Any] | None = None,
        caller: str | None = None,
        olds: Mapping[int, Mapping[str, Any]] | None = None,
    ) -> None:
        name, names = self.component.name, names or {}
        for i, clause in self._clauses(kind, "" if kind == "invariant" else method):
            about = f"{name}.{method}: {kind} {clause.text}"
            try:
                held = bool(self._value(clause.tree, {**names, **(olds[i] if olds else {})}))
            except Exception as error:
                self.breach(Failure("expression", None, None, f"{about}: {described(error)}"))
            self._report("clause", name, i, held)
            if not held:
                shown = ", ".join(f"{key}={plain(value)!r}" for key, value in names.items())
                message = f"{about} is false" + (shown and f" for {shown}")
                self.breach(
                    Failure(kind, "caller" if caller else "component", caller or name, message)
                )

    def _clauses(self, kind: Kind, method: str) -> list[tuple[int, Clause]]:
        clauses = enumerate(self.component.clauses)
        return [
            (i, clause) for i, clause in clauses if (clause.kind, clause.method) == (kind, method)
        ]

    def _olds(self, clause: Clause, arguments: Mapping[str, Any]) -> dict[str, Any]:
        olds = {}
        for name, tree in clause.olds.items():
            try:
                olds[name] = deepcopy(self._value(tree, arguments))
            except Exception as error:  # it matters only if the clause comes to use it
                olds[name] = _Failed(error)
        return olds

    def _value(self, tree: Any, names: Mapping[str, Any]) -> Any:
        methods = {name: partial(self.call, name) for name in self.methods}
        self._calls.judging = True
        try:
            scope = _Scope({"self": self.target, "this": self.target, **names})
            return evaluate(tree, scope, methods)
        finally:
            self._calls.judging = False

    def breach(self, failure: Failure) -> NoReturn:
        self._report("failure", failure)
        raise Breach(failure.message)


class _Failed(Exception):
    """An old value that could not be taken."""


class _Scope(dict[str, Any]):
    """Arguments come first, then the component's attributes."""

    def __getitem__(self, name: str) -> Any:
        value = self.get(name) if name in self else getattr(self.get("self"), name, self)
        if value is self:
            raise KeyError(name)
        if isinstance(value, _Failed):
            raise RuntimeError(f"no old value: {described(value.args[0])}")
        return value


def _proxy(checker: Checker) -> Any:
    """Methods go through the checker; all else goes straight to the component."""
    target = checker.target

    def get(_: object, name: str) -> Any:
        return partial(checker.call, name) if name in checker.methods else getattr(target, name)

    def special(name: str) -> Callable[..., Any]:
        def forward(proxy: object, /, *args: Any, **kwargs: Any) -> Any:
            result = get(proxy, name)(*args, **kwargs)
            return proxy if result is target else result

        return forward

    specials = (f"__{name}__" for name in _SPECIAL.split())
    members: dict[str, object] = {
        **{name: special(name) for name in specials if name in dir(type(target))},
        "__getattr__": get,
        "__setattr__": lambda _, name, value: setattr(target, name, value),
        "__deepcopy__": lambda _, memo: deepcopy(target, memo),
        "__class__": property(lambda _: type(target)),
    }
    return type("Proxy", (), members)()


def _bound(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    with suppress(ValueError):  # some built-in methods have no signature
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.arguments | kwargs
    return kwargs


def plain(value: object) -> object:
    """What a log or a message keeps of a value."""
    if type(value) in (str, int, float, bool, type(None)):
        return value
    with suppress(Exception):
        return repr(value)
    return f"<{type(value).__name__}>"


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
