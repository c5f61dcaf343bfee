"""Devices, streams and the caller's kernels."""
