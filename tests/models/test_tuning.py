from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from causal_tasks.cohorts.cohort import finish
from causal_tasks.cohorts.from_table import Roles, draft_from_table
from causal_tasks.cohorts.samples import sample_of
from causal_tasks.errors import InputError
from causal_tasks.models.finetuned import network as finetuned
from causal_tasks.models.finetuned.network import TunedNetwork
from causal_tasks.models.finetuned.training import PATIENCE, Recipe, split_for_stopping, tune_fold
from causal_tasks.simulate.planted import draw
from causal_tasks.study import build_study
from causal_tasks.text.pretrained import Hardware

RECIPE = Recipe(max_tokens=64, epochs=3, learning_rate=2e-3, batch_size=16, dropout=False, alpha=0.5, seed=0)


@pytest.fixture(scope="module")
def folder(tiny_encoder):
    return Path(tiny_encoder)


@pytest.fixture(scope="module")
def sample():
    """Outcomes are in hundredths above 50. The hidden class says "zebras", and some others say nothing."""
    random = np.random.default_rng(0)
    known = draw(600, 0.8, 0.5, random)
    filler = pd.Series(
        [" ".join(random.choice(["year", "lunch", "town"], random.integers(6))) for _ in range(600)]
    )
    table = pd.DataFrame({"t": known.treatment, "y": 50 + 100 * known.outcome, "entity": np.arange(600) // 3})
    table["text"] = filler + np.where(known.hidden, ". zebras", "")
    draft, corpus = draft_from_table(table, Roles("t", "y", "text", cluster="entity"))
    return sample_of(finish(draft, 0), corpus.texts, np.zeros(len(corpus.texts)), None)


@pytest.fixture(scope="module")
def tuned(sample, folder):
    return tune_fold(sample, 0, folder, RECIPE)


def hidden_in_fold(sample):
    return (sample.bags.membership @ (sample.bags.texts == "zebras").to_numpy() > 0)[sample.fold == 0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_the_hidden_class_is_learned_in_the_outcomes_units_at_any_precision(
    sample, folder, monkeypatch, dtype
):
    monkeypatch.setattr(finetuned, "hardware", lambda: Hardware(torch.device("cpu"), dtype))
    outputs, hidden = tune_fold(sample, 0, folder, RECIPE).outputs, hidden_in_fold(sample)
    assert np.mean((outputs[:, 0] < 0) == hidden) > 0.95
    assert outputs[hidden, 1:].mean(0) == pytest.approx([100, 20], abs=20)
    assert outputs[~hidden, 1:].mean(0) == pytest.approx([20, 20], abs=20)


@pytest.mark.parametrize(
    ("layers", "moved"), [(2, {"1", "2"}), (3, {"words", "0", "1", "2"}), ("all", {"words", "0", "1", "2"})]
)
def test_only_the_top_layers_move_unless_that_is_all_of_them(sample, folder, tmp_path, layers, moved):
    AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path)
    torch.manual_seed(0)
    AutoModel.from_config(AutoConfig.from_pretrained(folder, num_hidden_layers=3)).save_pretrained(tmp_path)
    before = TunedNetwork(tmp_path, RECIPE.max_tokens).checkpoint()
    found = tune_fold(sample, 0, tmp_path, replace(RECIPE, layers=layers, epochs=2))
    changed = {
        "words" if name.startswith("encoder.embeddings") else name.split(".")[3]
        for name, value in found.checkpoint.items()
        if name.startswith("encoder.") and not np.array_equal(value, before[name])
    }
    assert changed == moved
    assert np.mean((found.outputs[:, 0] < 0) == hidden_in_fold(sample)) > 0.95


@pytest.mark.parametrize("layers", [0, -1, 1.5, True, None, "top"])
def test_layers_are_a_count_or_all(layers):
    assert build_study({"name": "a", "tuning": {"layers": "All"}}).tuning.layers == "all"
    with pytest.raises(InputError, match=r"tuning\.layers: got .* from 1 up, or all"):
        build_study({"name": "a", "tuning": {"layers": layers}})


def test_a_folds_own_treatments_and_outcomes_change_nothing(sample, folder, tuned):
    units, own = sample.units.copy(), sample.fold == 0
    units.loc[own, "treatment"] = 1 - units.loc[own, "treatment"]
    units.loc[own, "outcome"] *= -1000
    again = tune_fold(replace(sample, units=units), 0, folder, RECIPE)
    assert np.array_equal(again.outputs, tuned.outputs)
    assert again.curves == tuned.curves


def test_the_seed_alone_decides_the_result_and_the_callers_generator_is_untouched(sample, folder):
    recipe, results = replace(RECIPE, epochs=1, dropout=True), []
    for outside, seed in enumerate((0, 0, 1)):
        state = torch.manual_seed(outside).get_state()
        results.append(tune_fold(sample, 0, folder, replace(recipe, seed=seed)).outputs)
        assert torch.equal(state, torch.get_rng_state())
    assert np.array_equal(results[0], results[1])
    assert not np.allclose(results[0], results[2])


def test_whole_clusters_are_set_aside_to_choose_the_epoch(sample):
    learn, stop = split_for_stopping(sample, 0, np.random.default_rng(0))
    assert sorted([*learn, *stop]) == list(np.flatnonzero(sample.fold != 0))
    assert set(sample.units["cluster"].iloc[learn]).isdisjoint(sample.units["cluster"].iloc[stop])


def test_the_checkpoint_gives_the_predictions_one_at_a_time_as_in_padded_batches(sample, folder, tuned):
    network = TunedNetwork(folder, RECIPE.max_tokens)
    network.restore(tuned.checkpoint)
    sequences = network.packer.sequences(sample.bags)
    alone = torch.cat([network.predict(sequences, unit) for unit in np.argwhere(sample.fold == 0)]).cpu()
    expected = (tuned.outputs - tuned.checkpoint["level"]) / tuned.checkpoint["scale"]
    assert alone.numpy() == pytest.approx(expected, abs=0.03)


def test_training_stops_when_the_loss_stops_falling_and_keeps_the_best_epoch(sample, folder):
    recipe = replace(RECIPE, epochs=30, learning_rate=0.01)
    found = tune_fold(sample, 0, folder, recipe)
    curve = found.curves["outcome_loss"]
    best = int(np.argmin(found.curves["validation_loss"]))
    assert len(curve) == best + 1 + PATIENCE < recipe.epochs
    network = TunedNetwork(folder, recipe.max_tokens)
    network.restore(found.checkpoint)
    _, stop = split_for_stopping(sample, 0, np.random.default_rng([recipe.seed, 0]))
    outputs = network.predict(network.packer.sequences(sample.bags), stop).cpu().numpy()
    observed = np.where(sample.treatment[stop], outputs[:, 2], outputs[:, 1])
    outcome = (sample.outcome[stop] - found.checkpoint["level"][1]) / found.checkpoint["scale"][1]
    assert np.mean((observed - outcome) ** 2) == pytest.approx(curve[best], abs=2e-3)


def test_more_tokens_than_the_model_reads_are_refused(sample, folder):
    with pytest.raises(InputError, match="at most 512"):
        tune_fold(sample, 0, folder, replace(RECIPE, max_tokens=513))


def test_a_run_that_diverges_names_the_learning_rate(sample, folder):
    with pytest.raises(InputError, match="learning_rate"):
        tune_fold(sample, 0, folder, replace(RECIPE, learning_rate=1e30))
