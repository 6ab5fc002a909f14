"""The SAT engine: a solver in a child process."""
