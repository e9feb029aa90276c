"""What every command needs to run: errors, limits, workers and progress."""
