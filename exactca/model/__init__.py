"""Problems, arrays and results: immutable data, with no input or output."""
