-- Which rows of `incoming` become reviews, and under what identity.
--
-- identity   the source's id; else a hash of entity, keyed author, date and text; else content and occurrence
-- review_id  the source's id; else content and occurrence. It never depends on the secret key, so two
--            homes that read the same file hold the same reviews in the same order
-- version    changes whenever anything that an analysis reads does
--
-- A row with a negative `file` was kept from an earlier snapshot, and gives way to one read now.
-- No tie is broken by the order of rows within a file. Hashes become text through hex(), which is
-- a hundred times faster than a cast.
WITH hashed AS MATERIALIZED (
    SELECT
        place, file, id, author, date, hash(text) AS words,
        md5_number(to_json([entity, date::VARCHAR, rating::VARCHAR, md5(text)])) AS content,
        md5_number(to_json(list_value($fields::VARCHAR, *COLUMNS('^(entity|field_\d+)$'))) || coalesce(sides, '')) AS fields,
        -- One author's repeated text counts once. A short one may be a namesake's, or said again in earnest.
        CASE
            WHEN length(text) >= 40 THEN md5_number(author || text)
            WHEN text <> '' THEN md5_number(author || to_json([entity, date::VARCHAR, rating::VARCHAR, text]))
        END AS saying,
        CASE
            WHEN id IS NOT NULL THEN md5_number('id:' || id)
            WHEN author IS NOT NULL AND date IS NOT NULL
                THEN md5_number(to_json([entity, author, date::VARCHAR, md5(text)]))
        END AS known_as,
        -- Exports overlap, so the same content in two files is one review: unless it is short and
        -- undated, as when two people write "Great!".
        CASE WHEN file < 0 OR date IS NOT NULL OR length(text) >= 100 THEN file END AS counted_within
    FROM incoming
),

-- Most rows share nothing with another. They go round the windows below, which would sort them four times.
marked AS MATERIALIZED (
    SELECT
        *,
        (
            content IN (SELECT content FROM hashed GROUP BY ALL HAVING count(*) > 1)
            OR known_as IN (SELECT known_as FROM hashed GROUP BY ALL HAVING count(known_as) > 1)
            OR saying IN (SELECT saying FROM hashed GROUP BY ALL HAVING count(saying) > 1)
        ) IS NOT TRUE AS alone
    FROM hashed
),

identified AS MATERIALIZED (
    SELECT
        place, file, id, date, words, content, fields, saying, alone,
        coalesce(known_as, md5_number(hex(content) || '-' || occurrence)) AS identity
    FROM (
        SELECT *, 1 AS occurrence FROM marked WHERE alone
        UNION ALL
        SELECT *, row_number() OVER (
            PARTITION BY content, counted_within, known_as IS NULL ORDER BY fields, author
        )
        FROM marked
        WHERE NOT alone
    )
),

latest AS (
    SELECT
        *,
        greatest(
            count(DISTINCT content) FILTER (file >= 0) OVER same,
            -- Between nights, only new words under a new date suggest that an id was given out again.
            1 + (min(words) OVER same <> max(words) OVER same
                AND coalesce(min(date) OVER same <> max(date) OVER same, true))::INTEGER
        ) AS versions
    FROM identified
    WHERE NOT alone
    WINDOW same AS (PARTITION BY identity)
    QUALIFY row_number() OVER (same ORDER BY file < 0, date DESC NULLS LAST, file DESC, content, fields) = 1
),

said_once AS (
    SELECT *
    FROM latest
    QUALIFY saying IS NULL
        OR row_number() OVER (PARTITION BY saying ORDER BY date DESC NULLS LAST, content, fields, id) = 1
),

named AS (
    SELECT
        place, identity, content, fields, versions,
        coalesce(id, left(md5(hex(content)), 20) || '-' || occurrence) AS review_id
    FROM (
        SELECT *, 1 AS versions, 1 AS occurrence FROM identified WHERE alone
        UNION ALL
        SELECT *, row_number() OVER (PARTITION BY content, id ORDER BY fields, identity) FROM said_once
    )
)

SELECT
    place,
    md5(hex(identity)) AS identity,
    review_id,
    md5(concat_ws(':', hex(content), hex(fields), review_id)) AS version,
    versions
FROM named
ORDER BY place
