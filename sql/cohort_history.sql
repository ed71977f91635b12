-- The history design: an entity's later reviews give the treatment and the outcome, and its earlier
-- ones are the text and ratings to adjust for. The later period starts at the entity's middle review.
--   reviews(review, entity, date, rating, readable)   labels(review, label)   $contrast, $min_reviews
--   $others_only: the outcome leaves out the reviews that mention the aspect
-- `excluded` numbers the first rule that a unit fails, as listed in cohorts/designs.py.
WITH dated AS (
    SELECT *, date > quantile_disc(date, 0.5) OVER (PARTITION BY entity) AS later
    FROM reviews
    LEFT JOIN labels USING (review)
    WHERE entity IS NOT NULL AND date IS NOT NULL
),
entities AS (
    SELECT
        entity,
        min(review) AS unit,
        avg(rating ORDER BY review) FILTER (later AND NOT ($others_only AND label IS NOT NULL)) AS outcome,
        count(*) FILTER (readable AND NOT later) AS earlier_reviews,
        count(*) FILTER (readable AND later) AS later_reviews,
        count(label) FILTER (later) AS remarks,
        count(*) FILTER (later AND label IS DISTINCT FROM 'unknown') AS known,
        count(*) FILTER (later AND label IN ('mentioned', 'positive')) > 0 AS treatment,
        count(*) FILTER (later AND label = 'negative') > 0 AS faulted,
        avg(rating ORDER BY review) FILTER (NOT later) AS earlier_rating,
        stddev_pop(rating ORDER BY review) FILTER (NOT later) AS earlier_spread,
        last(rating ORDER BY date, review) FILTER (NOT later) AS last_earlier_rating,
        epoch(max(date) FILTER (NOT later)) / 86400 AS earlier_period_end,
        list(review ORDER BY review) FILTER (readable AND NOT later) AS members
    FROM dated
    GROUP BY entity
)
SELECT
    unit,
    entity,
    outcome,
    treatment,
    CASE
        WHEN earlier_reviews + later_reviews < $min_reviews OR least(earlier_reviews, later_reviews) < 2
            OR outcome IS NULL THEN 1
        WHEN $contrast = 'polarity' AND remarks = 0 THEN 2
        WHEN $contrast = 'polarity' AND treatment = faulted THEN 3
        WHEN known = 0 THEN 4
    END AS excluded,
    members,
    ln(later_reviews + 1) AS later_length,
    earlier_rating,
    earlier_spread,
    last_earlier_rating,
    earlier_period_end
FROM entities
ORDER BY unit
