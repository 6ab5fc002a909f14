"""The strategy: closes the gap between the bounds, and holds the library's entry points."""
