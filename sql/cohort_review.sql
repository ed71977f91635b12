-- The review design: each review is a unit, and its remarks on the aspect decide the treatment.
--   reviews(review, entity, date, rating, readable)   labels(review, label)   $contrast
-- `excluded` numbers the first rule that a unit fails, as listed in cohorts/designs.py.
SELECT
    review AS unit,
    entity,
    rating AS outcome,
    coalesce(label IN ('mentioned', 'positive'), false) AS treatment,
    CASE
        WHEN NOT readable THEN 1
        WHEN $contrast = 'polarity' AND label IS NULL THEN 2
        WHEN label IN ('mixed', 'denied', 'unknown') THEN 3
    END AS excluded,
    [review] AS members
FROM reviews
LEFT JOIN labels USING (review)
ORDER BY review
