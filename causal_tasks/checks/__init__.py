"""How far to trust an effect: one ordered list of checks, and the verdict that they lead to."""
