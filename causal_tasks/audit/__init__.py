"""Whether a study's settings recover effects that are planted in its own reviews."""
