"""Dense arrays: the package's own, and those of other libraries."""
