"""`spinodal tune`: the same search for every method."""
