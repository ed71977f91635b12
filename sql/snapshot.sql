-- The reviews of a snapshot: each identity as the last part to mention it left it.
-- A row with no version records a removal.
WITH stored AS NOT MATERIALIZED (
    SELECT * FROM read_parquet($parts, union_by_name = true, hive_partitioning = false)
),

last_change AS (
    SELECT identity, max(sequence) AS sequence FROM stored GROUP BY identity
)

SELECT COLUMNS(lambda name: list_contains($columns, name))
FROM stored
SEMI JOIN last_change USING (identity, sequence)
WHERE version IS NOT NULL
