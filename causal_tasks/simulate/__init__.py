"""Reviews whose true effects are known."""
