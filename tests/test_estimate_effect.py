import json

import numpy as np
import pandas as pd
import pytest

from causal_tasks import InputError, estimate_effect


def plain(frame, **options):
    return estimate_effect(frame, "t", "y", covariates=["x"], cluster="entity", **options)


@pytest.fixture(scope="module")
def with_text():
    """Only the text shows the confounder. The true effect is 0.5, and the naive gap 1.7."""
    random = np.random.default_rng(1)
    calm = random.random(900) < 0.5
    treated = random.random(900) < np.where(calm, 0.8, 0.2)
    filler = [". ".join(" ".join(random.choice(list("abcdefgh"), 4)) for _ in range(2)) for _ in calm]
    text = pd.Series(filler) + np.where(calm, ". The teachers are kind.", ". The roof leaks.")
    return pd.DataFrame(
        {"t": treated, "y": 0.5 * treated + 2 * calm + random.normal(0, 0.5, 900), "text": text}
    )


@pytest.fixture(params=["words", "frozen"])
def by_text(request, tiny_encoder, tmp_path):
    options = {"model": request.param, "encoder": tiny_encoder, "sentiment": "lexicon", "home": tmp_path}
    return lambda frame: estimate_effect(frame, "t", "y", text="text", **options)


def test_confounding_that_only_the_text_shows_is_removed(with_text, by_text):
    effect = by_text(with_text)
    assert effect.naive > 1.5
    assert effect.estimate == pytest.approx(0.5, abs=0.12)
    json.dumps(effect.to_dict(), allow_nan=False)


def test_swapping_arms_flips_the_sign(with_text, by_text):
    effect, swapped = by_text(with_text), by_text(with_text.assign(t=~with_text["t"]))
    assert swapped.estimate == pytest.approx(-effect.estimate, abs=1e-3)
    assert swapped.std_error == pytest.approx(effect.std_error, abs=1e-3)


def test_row_order_does_not_matter(with_text, by_text):
    assert by_text(with_text.sample(frac=1, random_state=3)) == by_text(with_text)


def test_copying_each_row_within_its_cluster_does_not_shrink_the_error(confounded):
    frame = confounded()
    assert plain(pd.concat([frame] * 3)).std_error > 0.95 * plain(frame).std_error


@pytest.mark.parametrize("entities", [1, 5, 25])
def test_intervals_hold_with_few_entities(confounded, entities):
    effects = [plain(confounded(500, entities, seed)) for seed in range(40)]
    # Honest 95% intervals miss more than five times in 40 about once in 70 tries.
    assert sum(not effect.ci_low < 0.5 < effect.ci_high for effect in effects) <= 5
    assert np.mean([effect.std_error for effect in effects]) < 0.2
    assert "these entities" in effects[0].notes[0]


def test_a_treatment_given_to_whole_clusters_keeps_its_clusters(confounded):
    frame = confounded(entities=30)
    effect = plain(frame.assign(t=frame["entity"] % 2))
    assert effect.diagnostics["clusters"] == 30


def test_a_binary_outcome_gives_a_difference_in_probability(confounded):
    frame = confounded(6000)
    chance = 0.2 + 0.3 * frame["t"] + 0.3 * (frame["x"] > 0)
    won = np.where(np.random.default_rng(0).random(len(frame)) < chance, "Yes", "no")
    assert plain(frame.assign(y=won)).estimate == pytest.approx(0.3, abs=0.05)


def test_a_thin_arm_is_not_estimable(confounded):
    effect = plain(confounded().assign(t=lambda frame: frame.index < 7))
    assert (effect.status, effect.estimate) == ("not_estimable", None)
    assert "only 7 rows are treated, and 30 are needed" in effect.reason


def test_a_covariate_that_restates_the_treatment_leaves_no_overlap(confounded):
    effect = plain(confounded().assign(x=lambda frame: frame["t"] * 3))
    assert effect.status == "not_estimable"
    assert "no overlap" in effect.reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="x"), "'x'"),
        (lambda frame: frame.assign(t=frame["t"] + 1), "Recode it as 0 and 1"),
        (lambda frame: frame.assign(y=3), "does not vary"),
        (lambda frame: frame.assign(y="good"), "holds 'good'"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(confounded, change, message):
    with pytest.raises(InputError, match=message):
        plain(change(confounded()))


def test_a_word_that_gives_the_treatment_away_is_named(with_text):
    tell = with_text["t"] & (with_text.index % 3 == 0)
    leaky = with_text.assign(
        text=with_text["text"] + np.where(tell, " We used the voucher.", " We used the bus.")
    )
    checks = [
        next(
            check
            for check in estimate_effect(frame, "t", "y", text="text", model="words").checks
            if check.name == "leakage"
        )
        for frame in (with_text, leaky)
    ]
    assert [check.status for check in checks] == ["pass", "warn"]
    assert "voucher" in checks[1].sentence


def test_a_grid_of_alphas_shows_each_estimate_and_takes_the_least_loss(with_text, tiny_encoder, tmp_path):
    options = {"encoder": tiny_encoder, "sentiment": "lexicon", "home": tmp_path}
    effect = estimate_effect(with_text, "t", "y", text="text", alpha="grid", **options)
    assert [fit.alpha for fit in effect.alphas] == [0.2, 0.5, 0.8]
    (chosen,) = (fit for fit in effect.alphas if fit.chosen)
    assert chosen.held_out_loss == min(fit.held_out_loss for fit in effect.alphas)
    assert chosen.estimate == effect.estimate


def test_the_papers_rule_raises_alpha_only_when_the_treatment_is_hard_to_predict(
    with_text, tiny_encoder, tmp_path
):
    options = {"encoder": tiny_encoder, "sentiment": "lexicon", "home": tmp_path, "headline": "calibrated"}
    for frame, tried in ((with_text, [0.5]), (with_text.assign(t=with_text.index % 2), [0.5, 0.8])):
        effect = estimate_effect(frame, "t", "y", text="text", alpha="paper", **options)
        assert [fit.alpha for fit in effect.alphas] == tried
        assert effect.alphas[-1].chosen
        assert effect.estimate == effect.estimators["aipw_calibrated"].estimate


def test_contact_details_are_masked_before_the_text_is_read(with_text, monkeypatch, tmp_path):
    from causal_tasks.fitting import table as effect

    read, seen = effect.read_texts, []
    monkeypatch.setattr(effect, "read_texts", lambda *given: seen.extend(given[2]["text"]) or read(*given))
    frame = with_text.assign(text=with_text["text"] + " Mail ann@example.com")
    estimate_effect(frame, "t", "y", text="text", model="words", home=tmp_path)
    assert "Mail [email]" in seen
    assert frame["text"].str.contains("@").all()
