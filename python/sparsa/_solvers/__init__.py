"""Linear systems, least squares, eigenvalues and the exponential."""
