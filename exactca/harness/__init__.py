"""Puts a suite to work: contracts, event rules and fault localisation."""
