-- The entity design: each entity is a unit, with the mean of all its ratings as the outcome.
--   reviews(review, entity, date, rating, readable)   labels(review, label)   $contrast, $min_reviews
-- `excluded` numbers the first rule that a unit fails, as listed in cohorts/designs.py.
WITH entities AS (
    SELECT
        entity,
        min(review) AS unit,
        avg(rating ORDER BY review) AS outcome,
        count(*) FILTER (readable) AS readable,
        count(label) AS remarks,
        count(*) FILTER (label IS DISTINCT FROM 'unknown') AS known,
        count(*) FILTER (label IN ('mentioned', 'positive')) > 0 AS treatment,
        count(*) FILTER (label = 'negative') > 0 AS faulted,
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
    treatment,
    CASE
        WHEN readable < $min_reviews THEN 1
        WHEN $contrast = 'polarity' AND remarks = 0 THEN 2
        WHEN $contrast = 'polarity' AND treatment = faulted THEN 3
        WHEN known = 0 THEN 4
    END AS excluded,
    members
FROM entities
ORDER BY unit
