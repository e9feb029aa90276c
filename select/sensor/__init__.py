"""The default soft sensor's choice of tags and delays."""
