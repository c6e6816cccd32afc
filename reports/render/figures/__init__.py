"""The figures, each one column of a paper wide."""
