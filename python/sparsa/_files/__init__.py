"""Reading and writing matrix files."""
