-- The reviews that are new, edited or removed in `merged` since `previous`. A removed one has no place.
SELECT identity, place, merged.review_id NOT IN (SELECT review_id FROM previous) IS TRUE AS is_new
FROM merged
FULL JOIN previous USING (identity)
WHERE (merged.version, merged.source, merged.reading) IS DISTINCT FROM (previous.version, previous.source, previous.reading)
ORDER BY identity
