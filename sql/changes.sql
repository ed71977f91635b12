-- The reviews that are new, edited or removed in `merged` since `previous`. A removed one has no place.
SELECT identity, place
FROM merged
FULL JOIN previous USING (identity)
WHERE merged.version IS DISTINCT FROM previous.version OR merged.source IS DISTINCT FROM previous.source
ORDER BY identity
