"""The probe's default estimator, and what we add to the paper's networks."""
