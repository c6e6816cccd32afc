"""One run by the rules: compiling, spans, clocks and scores."""
