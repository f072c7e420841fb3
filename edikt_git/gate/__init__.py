"""One decision: demands, run, decide."""
