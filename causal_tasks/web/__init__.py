"""The reports page, and the local servers that `whystars up` runs."""
