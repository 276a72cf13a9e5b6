"""Benchmarks of recall. docs/recall.md has the commands and the method."""
