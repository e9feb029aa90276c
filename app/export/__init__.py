"""A model as C99: the fixed source in c/, its constants, and what is stated about it."""
