"""From review text to clauses, stems and vectors, and the masking of names and contact details."""
