import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.runners.single import run_stage
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.stages.alerts import alerts
from causal_tasks.stages.plan import plan
from causal_tasks.stages.publish import publish
from causal_tasks.study import load_pack

BULLYING = [load_pack("schools")[0].model_dump()]


def night(number, effect=-0.35):
    reviews = simulate_schools(120, seed=number, level="review", effects={"bullying": effect}).reviews
    return reviews.assign(
        review_id=reviews["review_id"] + str(number), date=pd.Timestamp(2024, 1, 1 + number)
    )


def test_only_the_night_of_a_real_change_raises_an_effect_alert(job_of):
    nights, raised = [night(0), night(1), night(2, 0.5), night(3, 0.5)], []
    for count in range(1, 5):
        job = job_of(pd.concat(nights[:count]), aspects=BULLYING)
        raised.append([alert.message for alert in alerts(job) if alert.kind == "effect"])
    assert [len(each) for each in raised] == [0, 0, 1, 0]
    assert "up to 2024-01-02" in raised[2][0]
    assert alerts(job_of(pd.concat(nights), aspects=BULLYING, seed=1)) == []


def test_a_new_verdict_raises_an_alert_every_time_it_is_asked_for(job_of):
    reviews = night(0)
    assert alerts(job_of(reviews[:60], aspects=BULLYING)) == []
    job = job_of(reviews[:1000], aspects=BULLYING)
    assert "from not estimable to" in alerts(job)[0].message
    assert [alert.kind for alert in alerts(job)] == ["verdict"]


def test_a_plan_is_done_only_once_these_settings_are_published(job_of):
    job = job_of(night(0)[:60], aspects=BULLYING)
    assert not plan(job).done
    publish(job)
    assert plan(job).done
    assert not plan(job_of(night(0)[:60], aspects=BULLYING, revision="again")).done
    assert len(plan(job_of(night(0)[:60], aspects=BULLYING, model="finetuned")).folds) == 5


def test_shards_and_folds_leave_nothing_for_the_stages_that_gather_them(job_of, tiny_encoder):
    tuning = {"base": tiny_encoder, "epochs": 1, "max_tokens": 16}
    job = job_of(
        night(0)[:300],
        aspects=BULLYING,
        model="finetuned",
        encoder=tiny_encoder,
        sentiment="lexicon",
        tuning=tuning,
    )
    shards = [run_stage("encode", job.study, job.store, part=part) for part in ("1/2", "2/2")]
    whole = run_stage("encode", job.study, job.store)
    assert (whole["sentences"], whole["encoded"]) == (sum(shard["encoded"] for shard in shards), 0)
    for fold in plan(job).folds:
        run_stage("tune", job.study, job.store, **fold)
    tuned = job.store.keys("studies/test/fold")
    assert run_stage("train", job.study, job.store, aspect="bullying")["reason"] is None
    assert job.store.keys("studies/test/fold") == tuned != []


def test_a_stage_that_was_given_a_gpu_and_finds_none_says_so(job_of, monkeypatch):
    monkeypatch.setenv("WHYSTARS_REQUIRE_GPU", "1")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    job = job_of(night(0)[:60], aspects=BULLYING)
    with pytest.raises(InputError, match="was given a GPU"):
        run_stage("train", job.study, job.store)
