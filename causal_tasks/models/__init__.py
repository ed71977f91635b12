"""From a cohort to out-of-fold predictions."""
