"""Upper bounds: constructions, a greedy start and local search."""
