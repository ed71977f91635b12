"""Signed causal maps: built from results or read from a file, drawn, put into words, and checked."""
