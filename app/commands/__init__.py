"""One module for each command. Its `run` returns the summary to print."""
