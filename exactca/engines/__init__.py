"""Exact methods, behind the one protocol of `protocol.py`."""
