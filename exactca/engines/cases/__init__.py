"""Independent cases, run on threads or a cluster, and recorded in a checkpoint."""
