"""Signed causal maps: built from results or read from a file, drawn, told in words, and read back."""
