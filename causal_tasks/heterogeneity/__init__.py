"""How an effect varies between units: a causal forest, one readable tree, and stars at stake by entity."""
