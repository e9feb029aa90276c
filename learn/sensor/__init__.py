"""The default soft sensor's learner, and every sensor's filters, corrections and intervals."""
