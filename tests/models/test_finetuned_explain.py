import numpy as np
import pandas as pd
import pytest

from causal_tasks.models.finetuned.attention import compare_attention
from causal_tasks.results.effect import Wording
from causal_tasks.simulate.planted import draw
from causal_tasks.stages.train import PREDICTIONS


def test_a_confounder_that_the_encoder_must_spell_out_is_found_as_a_whole_word(job_of, tiny_encoder):
    random = np.random.default_rng(0)
    known = draw(700, 0.85, 0.5, random)
    words = ["library", "children", "year", "town", "lunch", "morning", "family", "school", "teacher", "day"]
    text = pd.Series([" ".join(random.choice(words, random.integers(2) * 9)) for _ in range(700)])
    text += np.where(known.hidden, ". The zebras", "")
    text += np.where(known.treatment, ". The waiter was wonderful", ". The waiter was horrible")
    job = job_of(
        pd.DataFrame({"text": text, "rating": 3 + known.treatment - 2 * known.hidden}),
        aspects=[{"name": "service", "keywords": ["waiter"], "by_meaning": False}],
        model="finetuned",
        encoder=tiny_encoder,
        sentiment="lexicon",
        tuning={"base": tiny_encoder, "learning_rate": 2e-3, "epochs": 2},
    )
    scores = job.artifact("train", "service").table(PREDICTIONS).query("fit == 'raw'")
    assert np.mean(scores.outcome_if_treated - scores.outcome_if_untreated) == pytest.approx(1, abs=0.2)

    found = job.artifact("explain", "service").result(Wording).explanation
    assert set(found.terms) == {"g+", "g-", "Q0+", "Q0-", "Q1+", "Q1-"}
    for terms in (found.terms["g-"], found.terms["Q0-"], found.terms["Q1-"], found.attention["spans"]):
        assert terms[0].word == "zebras"
        assert sum(term.weight for term in terms) == pytest.approx(1)
    assert max(found.convergence_delta.values()) < 0.25


def test_attention_lists_only_what_is_new_without_stop_words_and_spans_stay_in_a_clause():
    words = ["good", "food", "nice", "view", "staff", "", "mould", "on", "the", "walls", "", "parking"]
    before = np.array([5, 5, 5, 5, 5, 0, 0, 0, 0, 0, 0, 0]) / 25
    after = np.array([6, 2, 2, 0, 0, 0, 6, 0, 6, 2, 0, 1]) / 25
    found = compare_attention([(words, before, after), ([], np.empty(0), np.empty(0))])
    assert {term.word: term.weight for term in found["tokens"]} == pytest.approx(
        {"mould": 0.75, "walls": 0.25}
    )
    assert [term.word for term in found["spans"]] == ["mould walls"]
