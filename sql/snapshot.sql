-- The reviews of a snapshot: each identity as the last part to mention it left it.
-- A row with no version records a removal.
--
-- `length`, `words` and `edition` let the quality gate compare snapshots without holding their text.
-- DuckDB's hash() may change between its releases, so they are never stored.
WITH stored AS NOT MATERIALIZED (
    SELECT * FROM read_parquet($parts, union_by_name = true, hive_partitioning = false)
    -- Parts of format 1 lack these columns.
    UNION ALL BY NAME SELECT NULL::VARCHAR AS sides, NULL::VARCHAR AS reading, NULL::BOOLEAN AS unended WHERE false
),

-- The first part is most of the rows, and replaces none.
later AS (
    SELECT identity, sequence FROM stored WHERE sequence > (SELECT min(sequence) FROM stored)
),

reviews AS (
    SELECT *, length(text) AS length, hash(lower(text)) AS words, hash(review_id, rating, words) AS edition
    FROM stored
    ANTI JOIN later ON later.identity = stored.identity AND later.sequence > stored.sequence
    WHERE version IS NOT NULL
)

SELECT COLUMNS(lambda name: list_contains($columns, name)) FROM reviews
