"""The `frozen` model: small heads over the stored sentence vectors."""
