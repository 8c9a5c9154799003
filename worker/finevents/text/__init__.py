"""Cleaning that remembers offsets; windows and tables."""
