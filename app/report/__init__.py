"""Self-contained pages with tables and plots."""
