import pandas as pd

from causal_tasks.home.reports import analysis_of
from causal_tasks.stages.publish import publish
from causal_tasks.study import load_pack

ASPECTS = [load_pack("schools")[1].model_dump()]


def analysis(job):
    return analysis_of(job.artifact("report"))


def test_quotes_are_the_reviews_own_words_and_periods_cover_the_cohort(job_of, by_review):
    (effect,) = analysis(job_of(by_review.reviews, aspects=ASPECTS)).effects
    labelled = by_review.reviews.merge(by_review.labels)
    for quotes, label in ((effect.examples.praise, "positive"), (effect.examples.complaint, "negative")):
        assert len(quotes) == 3
        for quote in quotes:
            sources = labelled[labelled["text"].str.contains(quote.text, regex=False)]
            assert set(sources[effect.aspect]) == {label}
    assert len(effect.examples.to_verify) == 10
    assert all(any(marked for _, marked in each.parts) for each in effect.examples.confounding)
    assert effect.examples.confounding
    assert sum(period.units for period in effect.over_time) == effect.n_treated + effect.n_control
    assert sum(effect.spread["treated"]) == effect.n_treated


def test_the_trend_holds_what_was_published_under_the_same_settings(job_of, by_review):
    reviews = by_review.reviews.sort_values("date")
    first = job_of(reviews[:600], aspects=ASPECTS)
    publish(first)
    publish(job_of(reviews[:650], aspects=ASPECTS), trial=True)
    (point,) = analysis(job_of(reviews[:700], aspects=ASPECTS)).trend["administration"]
    assert (point.snapshot, point.estimate) == ("000001", analysis(first).effects[0].estimate)
    assert pd.Timestamp(point.date).date() == first.snapshot.ingested_at.date()
    assert analysis(job_of(reviews[:700], aspects=ASPECTS, seed=1)).trend == {}
