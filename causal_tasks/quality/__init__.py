"""Checks that a snapshot must pass before anything is estimated from it."""
