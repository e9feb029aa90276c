"""Each paper's experiment, beside its claims."""
