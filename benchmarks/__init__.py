"""Measurements of speed and accuracy. docs/figures.md gives each one's command and its current result."""
