"""Everything with a file, a terminal or a workflow in it."""
