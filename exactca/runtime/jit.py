"""How hot loops are compiled and cached, and the machine instructions that they use.

A kernel may call kernels of its own package only, since the cache is keyed by package. A
recursive one must always get arguments of the same types, or its cached code crashes.
"""

import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral
from numba.extending import intrinsic

from exactca.runtime.clock import Flag, compiling

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiles a function that may allocate. It runs without the GIL."""
    return _compile(function)


def helper(function: F) -> F:
    """Compiles a function that neither allocates nor returns an array.

    It skips reference counting, which otherwise costs more than a small function's own work.
    """
    return _compile(function, _nrt=False)


def inner(function: F) -> F:
    """A `helper` that only compiled code may call, which makes it quicker to compile."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: F) -> F:
    """An `inner` function that is copied into its callers, as its arguments outweigh its work."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def checked_kernel(function: F) -> F:
    """A `kernel` for untrusted data: an index out of range raises IndexError."""
    return _compile(function, boundscheck=True)


def checked_helper(function: F) -> F:
    """A `helper` for untrusted data."""
    return _compile(function, boundscheck=True, _nrt=False)


def checked_inner(function: F) -> F:
    """An `inner` function for untrusted data."""
    return _compile(function, boundscheck=True, _nrt=False, no_cpython_wrapper=True)


def _compile(function: F, **options: bool) -> F:
    options = {"_nrt": True, "nogil": True, "no_cfunc_wrapper": True, **options}
    pipeline = _PartCompiler if "no_cpython_wrapper" in options else Compiler
    compiled = numba.njit(error_model="numpy", pipeline_class=pipeline, **options)(function)
    # numba would compile a copy for each constant argument. That is slow, and a recursion
    # from one copy into another crashes when it is loaded from the cache.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)
    if "no_cpython_wrapper" in options:  # its callers are cached with it inside
        return cast(F, compiled)
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
    with suppress(RuntimeError):  # with nowhere to write, every run compiles
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = usual
    return cast(F, compiled)


class _Part(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only linked into its callers. It is optimised and assembled there, not twice."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # a copy, which keeps the bodies
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name != "internal":
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _PartCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Part(target.codegen(), "part"), *rest)


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> object:
        """Skips numba's loading of its whole compiler, which is half the time of a small proof."""
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None


@cache
def _cache_folder(package: Path) -> str:
    """A folder named by the package's kernels: numba misses a change in another file's helper."""
    sources = [path.read_bytes() for path in (Path(__file__), *sorted(package.glob("*.py")))]
    digest = zlib.crc32(b"".join(source for source in sources if b"runtime.jit" in source))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("exactca")
    return str(Path(root, f"{package.name}-{digest:08x}"))


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Holds every clock while numba compiles, and says why the first run is slow."""

    announced = False

    def on_start(self, _: object) -> None:
        if not self.announced and sys.stderr is not None and sys.stderr.isatty():
            print("Compiling the search kernels; later runs reuse them.", file=sys.stderr)
        self.announced = True
        compiling.begin()

    def on_end(self, _: object) -> None:
        compiling.end()


event.register("numba:compile", _CompileListener())


def _instruction(result: Any, build: Callable[[Any, Any, Any, Any], Any]) -> Any:
    def typed(_: Any, operand: Any) -> Any:
        return result(operand), lambda context, ir, _, args: build(context, ir, operand, args[0])

    return intrinsic(typed)


def _load_flag(context: Any, ir: Any, kind: Any, flag: Any) -> Any:
    byte = ir.load_atomic(context.make_array(kind)(context, ir, flag).data, "monotonic", 1)
    return ir.icmp_unsigned("!=", byte, byte.type(0))


# Bitsets are int64 throughout: numba turns a mix of uint64 and int64 into floats.
popcount: Callable[[int | np.int64], int] = _instruction(
    numba.int64, lambda _, ir, __, word: ir.ctpop(word)
)
lowest_bit: Callable[[int | np.int64], int] = _instruction(
    numba.int64, lambda context, ir, _, word: ir.cttz(word, context.get_constant(numba.boolean, 0))
)
# An atomic load: the optimiser would hoist a plain one out of the loop.
halted: Callable[[Flag], bool] = _instruction(numba.boolean, _load_flag)
