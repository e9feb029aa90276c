"""Each paper's recipe from top to bottom, and its experiment."""
