"""The steps of a proof, their file format, and the frozen proof encoding."""
