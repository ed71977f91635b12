import numpy as np
import pytest

from causal_tasks.stages import tune
from causal_tasks.stages.cohort import cohort, load_sample
from causal_tasks.stages.tune import tuned_first_stage


@pytest.fixture
def fresh(job_of, by_review, tiny_encoder):
    """The arguments for a first stage that is kept, as a new process would have them."""

    def make(**tuning):
        job = job_of(
            by_review.reviews[:1000],
            aspects=[{"name": "teaching", "keywords": ["principal", "bully"], "contrast": "mention"}],
            tuning={"base": tiny_encoder, "epochs": 1, "batch_size": 128, "max_tokens": 16, **tuning},
        )
        return job.study, load_sample(job, "teaching"), 0.5, (job, cohort(job, "teaching").key)

    return make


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
        tuned_first_stage(*fresh())
    resumed = tuned_first_stage(*fresh())
    assert tuned_folds == [0, 1, 2, 2, 3, 4]
    whole = tuned_first_stage(*fresh()[:3])
    for name, values in vars(whole.scores).items():
        assert np.array_equal(values, getattr(resumed.scores, name))
    assert resumed.curves == whole.curves
    assert set(whole.curves) == {"validation_loss", "outcome_loss", "propensity_loss"}


def test_a_fold_is_reused_only_under_the_same_settings(fresh):
    def made(alpha=0.5, **tuning):
        _, sample, _, keep = fresh(**tuning)
        return tune.stored_fold(*keep, sample, alpha, 0).fresh

    assert [made(), made(), made(alpha=0.8), made(max_tokens=20)] == [True, False, True, True]
    assert [made(layers="all"), made(layers=1)] == [False, True]


def test_nothing_is_stored_unless_asked(fresh):
    study, sample, alpha, (job, _) = fresh()
    before = job.store.keys("")
    tuned_first_stage(study, sample, alpha)
    assert job.store.keys("") == before
