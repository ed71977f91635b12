-- The reviews that are new, edited or removed in `merged` since `previous`.
SELECT identity, merged.version IS NULL AS removed
FROM merged
FULL JOIN previous USING (identity)
WHERE merged.version IS DISTINCT FROM previous.version OR merged.source IS DISTINCT FROM previous.source
