-- The review design: each review is a unit, and its remarks on the aspect decide the treatment.
--   reviews(review, entity, date, rating, readable)   labels(review, label)   $contrast
-- `excluded` numbers the first rule that a unit fails, as listed in cohorts/designs.py.
SELECT
    review AS unit,
    entity,
    rating AS outcome,
    CASE $contrast WHEN 'mention' THEN label IS NOT NULL ELSE coalesce(label = 'positive', false) END AS treatment,
    CASE
        WHEN NOT readable THEN 1
        WHEN $contrast = 'mention' THEN NULL
        WHEN label IS NULL THEN 2
        WHEN label = 'mixed' THEN 3
    END AS excluded,
    [review] AS members
FROM reviews
LEFT JOIN labels USING (review)
ORDER BY review
