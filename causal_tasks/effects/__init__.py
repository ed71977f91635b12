"""From out-of-fold predictions to effects and checks."""
