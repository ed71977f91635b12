"""From review text to clauses, vectors and aspect labels."""
