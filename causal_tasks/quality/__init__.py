"""The gate that a snapshot must pass."""
