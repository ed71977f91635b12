"""Scoring new text with a trained model, away from the home that it was trained in."""
