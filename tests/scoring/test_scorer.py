import shutil

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from scipy.special import logit

from causal_tasks.labels import mentions
from causal_tasks.models.description import DESCRIPTION, MEANING, Description
from causal_tasks.scoring.scorer import Scorer
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.stages.cohort import load_sample
from causal_tasks.study import Aspect
from causal_tasks.text.corpus import text_keys
from causal_tasks.tracking.trained import Trained

TEACHING = {"name": "it", "keywords": ["teacher", "teaching", "lesson"]}
BULLYING = {"name": "it", "keywords": ["bully", "bullying", "bullied"], "contrast": "mention"}
ODD_TEXTS = pd.Series(["The teachers are kind.", "", None, "!!!", "Zzyzx qwfp. Lunch is good."])


@pytest.fixture
def trained(job_of, by_review, tiny_encoder, tmp_path):
    """A job, and a Scorer that has only a copy of its model's files."""

    def make(model, aspect, reviews=by_review.reviews[:1000], **settings):
        tuning = {"base": tiny_encoder, "epochs": 1, "batch_size": 128, "max_tokens": 16}
        settings |= {"encoder": tiny_encoder, "sentiment": "lexicon", "tuning": tuning}
        job = job_of(reviews, model=model, aspects=[aspect], **settings)
        (folder := tmp_path / "copy").mkdir()
        for name, path in Trained(job.store, {"it": job.artifact("train", "it").folder}).files("it").items():
            shutil.copyfile(path, folder / name)
        return job, Scorer(folder)

    return make


def texts_of(job, units):
    """Each unit's text as the reviewer wrote it."""
    written = load_reviews(job.store, job.study, job.snapshot)["text"].drop_duplicates()
    reviews = job.artifact("split").table("reviews.parquet")
    reviews["text"] = reviews["text_key"].map(written.set_axis(text_keys(written)))
    if job.study.design == "review":
        return reviews["text"].iloc[units["unit"]]
    return reviews.groupby("entity")["text"].agg("\n".join)[units["entity"]]


@pytest.mark.parametrize(
    ("model", "aspect", "design"),
    [
        ("words", TEACHING, "review"),
        ("words", BULLYING, "review"),
        ("words", BULLYING, "entity"),
        ("frozen", TEACHING, "review"),
        ("finetuned", BULLYING, "review"),
    ],
)
def test_each_fold_scores_its_held_out_texts_as_in_training(trained, by_school, model, aspect, design):
    own = {"reviews": by_school.reviews} if design == "entity" else {}
    job, scorer = trained(model, aspect, design=design, trim=False, **own)
    stored, sample = job.artifact("train", "it"), load_sample(job, "it")
    raw = stored.table("predictions.parquet").query("fit == 'raw'")
    expected = np.column_stack(
        [logit(raw["propensity"]), raw["outcome_if_untreated"], raw["outcome_if_treated"]]
    )

    texts = texts_of(job, sample.units)
    bags = scorer.bags(texts)
    assert bags.texts[bags.rows].tolist() == sample.bags.texts[sample.bags.rows].tolist()
    if model == "frozen":
        assert np.isfinite(load_file(scorer.folder / MEANING)["bars"]).all(), "Nothing was found by meaning"
    by_fold = scorer.by_fold(bags)
    scored = by_fold[sample.fold, np.arange(len(raw))]
    covariates = stored.arrays("weights.safetensors")["from_covariates"].T if model == "words" else 0
    # Networks may have been run in bf16.
    tolerance = 1e-4 if model == "words" else 0.03
    np.testing.assert_allclose(scored + covariates, expected, atol=tolerance)
    error = scored[np.arange(len(raw)), 1 + sample.treatment.astype(int)] - sample.outcome
    np.testing.assert_allclose(
        stored.table("held_out.parquet")["squared_error"] ** 0.5, abs(error), atol=tolerance
    )

    assert len(by_fold) == 5
    together = scorer.predict(pd.concat([texts[:3], ODD_TEXTS], ignore_index=True))
    np.testing.assert_allclose(together["outcome_if_treated"][:3], by_fold[:, :3, 2].mean(0), atol=tolerance)
    np.testing.assert_allclose(scorer.predict(pd.Series([""])), together[4:5], atol=tolerance)
    assert np.isfinite(together.to_numpy()).all()
    assert scorer.predict(ODD_TEXTS[:0]).shape == (0, 3)


def test_what_is_said_of_the_aspect_itself_changes_nothing(trained):
    _, scorer = trained("words", TEACHING)
    rest = "The building is clean and safe."
    texts = [
        f"The teachers are wonderful. {rest}",
        f"{rest} The teachers are awful.",
        rest,
        "A dirty school.",
    ]
    scored = scorer.predict(pd.Series(texts))
    assert scored.duplicated().tolist() == [False, True, True, False]


def test_a_sentence_that_tells_the_aspects_narrative_is_removed(tmp_path, monkeypatch):
    # This stands in for spaCy's parser, which is an optional download.
    monkeypatch.setattr(mentions, "find_narrative", lambda texts, *_: texts.str.contains("waiter forgot"))
    lapse = Aspect(name="lapse", narrative={"agent": "waiter", "verb": "forget", "patient": "order"})
    about = Description(
        model="words",
        design="review",
        aspects=(lapse,),
        index=0,
        encoder=None,
        base=None,
        max_tokens=0,
        folds=5,
    )
    (tmp_path / DESCRIPTION).write_text(about.model_dump_json())
    bags = Scorer(tmp_path).bags(pd.Series(["The waiter forgot our order. I forgot my coat."]))
    assert bags.texts[bags.rows].tolist() == ["I forgot my coat"]
