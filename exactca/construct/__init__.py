"""Upper bounds: constructions, greedy and local search, and search under symmetry groups."""
