"""The `finetuned` model: the paper's CausalBERT, with its encoder tuned for each fold."""
