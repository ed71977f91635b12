"""From a cohort to its effect with nothing stored, as refits, audits and `whystars effect` need."""
