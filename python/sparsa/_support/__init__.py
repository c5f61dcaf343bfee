"""Helpers that know nothing of arrays or matrices."""
