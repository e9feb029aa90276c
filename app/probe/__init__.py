"""Workflows for a conductivity probe."""
