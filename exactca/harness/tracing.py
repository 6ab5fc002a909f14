"""`trace`: checks event logs against rules."""

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from exactca.formats.tables import read_text
from exactca.harness.logs import Log, read_log, restored
from exactca.harness.rules import START, Contradiction, Pattern, Rule, contradictions, parse_rules
from exactca.harness.watch import EXAMPLES, TRACE, Handler, Stamp, Tally, Watch, guarded
from exactca.model.errors import InputError, TooLarge
from exactca.runtime.files import FilePath

Shape = tuple[Any, ...]  # an event's name, then the names of its fields


@dataclass(frozen=True)
class Event:
    log: str
    line: int  # 0 for the start of a trace
    fields: Mapping[str, Any]


@dataclass(frozen=True)
class RuleResult:
    name: str
    rule: str
    status: Literal["violated", "covered", "not covered"]
    violations: int
    examples: tuple[tuple[Event, ...], ...]  # the first violations, or else what covers the rule


@dataclass(frozen=True)
class TraceReport:
    rules: tuple[RuleResult, ...]
    contradictions: tuple[Contradiction, ...]
    traces: int
    events: int
    remarks: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.contradictions and not any(rule.violations for rule in self.rules)


def trace(
    rules: FilePath, *logs: Log, event_field: str = "event", trace_field: str = "trace"
) -> TraceReport:
    """Checks logs, which are files or iterables of events, against the rules in a file."""
    parsed = parse_rules(read_text(rules), str(rules))
    violated: list[list[tuple[Event, ...]]] = [[] for _ in parsed]
    covered: list[list[tuple[Event, ...]]] = [[] for _ in parsed]
    violations = [0] * len(parsed)
    shapes: set[Shape] = set()
    traces, events, remarks = 0, 0, []
    for number, log in enumerate(logs, 1):
        source = os.fspath(log) if isinstance(log, str | os.PathLike) else f"log {number}"
        sweep = _Sweep(parsed, source, event_field, trace_field)
        with _no_collection():
            sweep.read(log)
        traces, events = traces + len(sweep.traces), events + sweep.events
        shapes.update(sweep.handlers)
        remarks += [] if sweep.events else [f"{source} has no events"]
        for i, watch in enumerate(sweep.watches):
            violations[i] += watch.violations
            violated[i] += map(sweep.witness, watch.examples[: EXAMPLES - len(violated[i])])
            covered[i] += [sweep.witness(watch.cover)] if watch.cover and not covered[i] else []
    results = tuple(
        RuleResult(
            rule.name,
            rule.text,
            "violated" if bad else "covered" if good else "not covered",
            count,
            tuple(bad or good),
        )
        for rule, count, bad, good in zip(parsed, violations, violated, covered, strict=True)
    )
    remarks += _unmatched(parsed, shapes) if logs else []
    return TraceReport(results, tuple(contradictions(parsed)), traces, events, tuple(remarks))


class _Sweep:
    """One pass over one log. Events of one shape concern the same patterns, found once."""

    def __init__(self, rules: Sequence[Rule], source: str, event_field: str, trace_field: str):
        self.events = 0
        self.traces: set[Any] = set()
        self.handlers: dict[Shape, list[tuple[Handler, Watch | None]] | None] = {}
        self._source, self._event_field, self._trace_field = source, event_field, trace_field
        tallies: dict[str, Tally] = {}
        self.watches = [Watch(rule, tallies) for rule in rules]
        self._steps = [
            *((w.rule.second, guarded(w.rule.second, w.second), w) for w in self.watches),
            *((t.pattern, guarded(t.pattern, t.see, twins=False), None) for t in tallies.values()),
            *((w.rule.first, guarded(w.rule.first, w.first), w) for w in self.watches),
        ]

    def read(self, log: Log) -> None:
        wanted = {self._event_field, self._trace_field}.union(*(p.fields for p, *_ in self._steps))
        for line, fields, kept in read_log(log, wanted):
            name, key = fields.get(self._event_field), fields.get(self._trace_field)
            if name is None or isinstance(name, list | dict) or isinstance(key, list | dict):
                raise InputError(
                    f"{self._source}, line {line}: an event needs a name in {self._event_field!r}, "
                    f"and at most one value in {self._trace_field!r}; its fields are {[*fields]}, "
                    "and --event-field and --trace-field choose others"
                )
            if key not in self.traces:
                self._start(key)
            self.events += 1
            fields[TRACE] = key
            self._see(name, fields, (line, kept))
            if self.events.bit_count() == 1:  # ever more seldom, so that it costs next to nothing
                self._steps = [(p, h, w) for p, h, w in self._steps if not (w and w.settled)]
                self.handlers = dict.fromkeys(self.handlers)
        if not self.traces:
            self._start(None)
        for watch in self.watches:
            try:
                watch.finish()
            except Exception as error:
                raise self._refusal(error, "at its end", watch) from error

    def witness(self, stamps: Sequence[Stamp]) -> tuple[Event, ...]:
        return tuple(
            Event(self._source, line, {k: v for k, v in restored(kept).items() if k != TRACE})
            for line, kept in stamps
        )

    def _start(self, key: object) -> None:
        self.traces.add(key)
        shown = {self._event_field: START} | ({} if key is None else {self._trace_field: key})
        self._see(START, {TRACE: key}, (0, shown))

    def _see(self, name: object, fields: dict[str, Any], stamp: Stamp) -> None:
        shape = (name, *fields)
        if (handlers := self.handlers.get(shape)) is None:
            handlers = self.handlers[shape] = [(h, w) for p, h, w in self._steps if _fits(p, shape)]
        try:
            for handler, watch in handlers:  # noqa: B007
                handler(fields, stamp)
        except Exception as error:  # a condition may fail in any way on the log's values
            raise self._refusal(error, f"line {stamp[0]}", watch) from error

    def _refusal(self, error: Exception, place: str, watch: Watch | None) -> Exception:
        if isinstance(error, TooLarge | MemoryError):
            return error
        return InputError(
            f"{self._source}, {place}: {f'rule {watch.rule.name}' if watch else 'a count'} cannot "
            f"use these values ({error}); variables take text, numbers, true, false and null"
        )


@contextmanager
def _no_collection() -> Iterator[None]:
    """A sweep keeps many small objects and makes no cycles, so collecting would only cost time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _fits(pattern: Pattern, shape: Shape) -> bool:
    return pattern.takes(str(shape[0])) and pattern.fields <= {*shape[1:]}


def _unmatched(rules: Sequence[Rule], shapes: set[Shape]) -> Iterator[str]:
    """A misspelt name or field would otherwise pass in silence."""
    unread = shapes
    for rule in rules:
        for pattern in (rule.first, rule.second, *(p for _, p in rule.lookups.values())):
            matched = {shape for shape in shapes if _fits(pattern, shape)}
            unread = unread - matched
            if not matched:
                yield f"rule {rule.name}: no event has the name and fields of {pattern.text}"
    if names := sorted({repr(shape[0]) for shape in unread if shape[0] != START}):
        more = ", ..." if names[EXAMPLES:] else ""
        yield f"no rule speaks of some events named {', '.join(names[:EXAMPLES])}{more}"
