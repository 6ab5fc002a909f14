"""The backtracking engine, a descendant of Yan and Zhang's EXACT."""
