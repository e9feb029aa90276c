"""What makes many solves quick: a sparse Cholesky factorisation, and reduced bases."""
