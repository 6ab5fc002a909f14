"""Plumbing that every layer shares: compiled kernels, clocks and safe writes."""
