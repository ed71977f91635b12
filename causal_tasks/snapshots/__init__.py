"""From a study's sources to a stored snapshot that has passed the quality gate."""
