"""Sequence covering arrays: the fewest orders of events, and paths through state machines."""
