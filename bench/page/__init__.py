"""What renews docs/performance.md and its chart."""
