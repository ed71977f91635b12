"""For whom an effect differs: a causal forest, one readable tree, and stars at stake by entity."""
