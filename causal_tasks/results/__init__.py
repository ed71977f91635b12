"""What whystars returns and stores. These are types only: nothing here computes a result."""
