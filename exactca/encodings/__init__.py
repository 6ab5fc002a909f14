"""Pure functions from a problem to a formula or a solver's model."""
