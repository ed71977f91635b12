"""Which words drive a model's predictions."""
