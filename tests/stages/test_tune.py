import numpy as np
import pytest

from causal_tasks.models.finetuned import tune
from causal_tasks.models.folds import first_stage_by_folds
from causal_tasks.stages.cohort import load_sample
from causal_tasks.stages.tune import load_fold, stored_fold


@pytest.fixture
def fresh(job_of, by_review, tiny_encoder):
    """A job and its sample, as a new process would have them."""

    def make(**tuning):
        job = job_of(
            by_review.reviews[:1000],
            aspects=[{"name": "teaching", "keywords": ["principal", "bully"], "contrast": "mention"}],
            model="finetuned",
            encoder=tiny_encoder,
            sentiment="lexicon",
            tuning={"base": tiny_encoder, "epochs": 1, "batch_size": 128, "max_tokens": 16, **tuning},
        )
        return job, load_sample(job, "teaching")

    return make


def first_stage(job, sample, keep=True):
    def tuned(sample, alpha, fold):
        if keep:
            return load_fold(stored_fold(job, "teaching", lambda: sample, alpha, fold))
        return tune.tune(sample, job.study, alpha, fold)

    return first_stage_by_folds(tuned, sample, 0.5)


@pytest.fixture
def tuned_folds(monkeypatch):
    """The folds that were tuned. The first try at fold 2 is interrupted."""
    tried, real = [], tune.tune_fold

    def watched(sample, fold, *rest):
        tried.append(fold)
        if tried == [0, 1, 2]:
            raise KeyboardInterrupt
        return real(sample, fold, *rest)

    monkeypatch.setattr(tune, "tune_fold", watched)
    return tried


def test_an_interrupted_run_resumes_at_the_unfinished_fold_with_the_same_result(fresh, tuned_folds):
    with pytest.raises(KeyboardInterrupt):
        first_stage(*fresh())
    resumed = first_stage(*fresh())
    assert tuned_folds == [0, 1, 2, 2, 3, 4]
    whole = first_stage(*fresh(), keep=False)
    for name, values in vars(whole.scores).items():
        assert np.array_equal(values, getattr(resumed.scores, name))
    assert resumed.curves == whole.curves
    assert set(whole.curves) == {"validation_loss", "outcome_loss", "propensity_loss"}


def test_a_fold_is_reused_only_under_the_same_settings(fresh):
    def made(alpha=0.5, **tuning):
        job, sample = fresh(**tuning)
        return stored_fold(job, "teaching", lambda: sample, alpha, 0).fresh

    assert [made(), made(), made(alpha=0.8), made(max_tokens=20)] == [True, False, True, True]
    assert [made(layers="all"), made(layers=1)] == [False, True]


def test_nothing_is_stored_unless_asked(fresh):
    job, sample = fresh()
    before = job.store.keys("")
    first_stage(job, sample, keep=False)
    assert job.store.keys("") == before
