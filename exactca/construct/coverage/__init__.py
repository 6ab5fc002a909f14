"""Generators for any problem in normal form, over one core: `tuples`, `legality` and `draft`."""
