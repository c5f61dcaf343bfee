"""The public surface as lines of text. Each module gives those of one file of tests/surface."""
