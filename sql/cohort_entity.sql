-- The entity design: each entity is a unit, with the mean of all its ratings as the outcome.
--   reviews(review, entity, date, rating, readable)   labels(review, label)   $contrast, $min_reviews
-- `excluded` numbers the first rule that a unit fails, as listed in cohorts/designs.py.
WITH entities AS (
    SELECT
        entity,
        min(review) AS unit,
        avg(rating ORDER BY review) AS outcome,
        count(*) FILTER (readable) AS readable,
        count(label) AS mentions,
        count(*) FILTER (label = 'positive') AS positive,
        count(*) FILTER (label = 'negative') AS negative,
        list(review ORDER BY review) FILTER (readable) AS members
    FROM reviews
    LEFT JOIN labels USING (review)
    WHERE entity IS NOT NULL
    GROUP BY entity
)
SELECT
    unit,
    entity,
    outcome,
    CASE $contrast WHEN 'mention' THEN mentions > 0 ELSE positive > 0 END AS treatment,
    CASE
        WHEN readable < $min_reviews THEN 1
        WHEN $contrast = 'mention' THEN NULL
        WHEN mentions = 0 THEN 2
        WHEN (positive > 0) = (negative > 0) THEN 3
    END AS excluded,
    members
FROM entities
ORDER BY unit
