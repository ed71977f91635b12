"""From sources to clean, identified reviews."""
