-- For each row of `incoming`, a hash of what stays the same through an edit, and one of the whole row.
SELECT
    CASE
        WHEN id IS NOT NULL THEN hash(id)
        WHEN author IS NOT NULL AND date IS NOT NULL THEN hash(entity, author, date)
    END AS key,
    hash(key, entity, date, rating, text) AS whole
FROM incoming
