"""Removing things from a home: old work, and reviews that have been erased."""
