import json
import os
import re
from collections import Counter
from dataclasses import dataclass

os.environ.update(
    AWS_ACCESS_KEY_ID="testing", AWS_SECRET_ACCESS_KEY="testing", AWS_EC2_METADATA_DISABLED="true"
)
os.environ.pop("MLFLOW_TRACKING_URI", None)

import numpy as np
import pandas as pd
import pytest

from causal_tasks.cli import main
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.stages.ingest import ingest
from causal_tasks.stages.job import Job
from causal_tasks.store import open_store
from causal_tasks.study import build_study


@pytest.fixture(scope="session")
def by_school():
    return simulate_schools(500, seed=11)


@pytest.fixture(scope="session")
def by_review():
    return simulate_schools(250, seed=12, level="review")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, by_school):
    """A one-layer BERT with random weights, whose vocabulary is the simulator's."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-encoder")
    words = Counter(re.findall(r"[a-z]+", " ".join(by_school.reviews["text"]).lower()))
    letters = [prefix + letter for prefix in ("", "##") for letter in "abcdefghijklmnopqrstuvwxyz"]
    vocabulary = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words])
    BertTokenizer(vocab={word: place for place, word in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def job_of(tmp_path):
    """A job over a frame of reviews, with the model that needs no download unless told otherwise."""

    def make(frame, home="home", **settings):
        study = build_study({"name": "test", "model": "words", **settings})
        store = open_store(tmp_path / home)
        return Job(study, store, ingest(study, store, frame).snapshot)

    return make


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def whystars(capsys, tmp_path, monkeypatch):
    """The command line, run in an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Finished(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def confounded():
    """A table whose true effect is 0.5, where x and the entity move both the treatment and the outcome."""

    def make(units=1200, entities=120, seed=0):
        random = np.random.default_rng(seed)
        entity = random.integers(entities, size=units)
        shift = random.normal(size=entities)[entity]
        x = random.normal(size=units)
        treated = random.random(units) < 1 / (1 + np.exp(-x - (0.7 * shift if entities < 50 else 0)))
        outcome = 0.5 * treated + x + shift + random.normal(size=units)
        return pd.DataFrame({"t": treated.astype(int), "y": outcome, "x": x, "entity": entity})

    return make
