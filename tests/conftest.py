import json
import os
import re
import secrets
import tarfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

os.environ.update(
    AWS_ACCESS_KEY_ID="testing", AWS_SECRET_ACCESS_KEY="testing", AWS_EC2_METADATA_DISABLED="true"
)
# No test may reach a real account: until one asks for `s3_server`, S3 is a closed port on loopback.
os.environ.update(
    AWS_ENDPOINT_URL="http://127.0.0.1:9", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull
)
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("AWS_ENDPOINT_URL_S3", None)
os.environ.pop("AWS_PROFILE", None)
os.environ.pop("AWS_SESSION_TOKEN", None)

import numpy as np
import pandas as pd
import pytest

from benchmarks.servers import BUCKET
from benchmarks.servers import s3_server as start_s3
from causal_tasks.cli import main
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.snapshots.ingest import ingest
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


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """The address of an S3 server on loopback: SeaweedFS if `weed` is on PATH, and otherwise moto's."""
    with start_s3(tmp_path_factory.mktemp("s3")) as address:
        yield address


@pytest.fixture
def bucket(s3_server, monkeypatch, tmp_path):
    """An empty s3:// folder, with the environment set to reach it."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return f"s3://{BUCKET}/{secrets.token_hex(4)}"


@pytest.fixture(params=["folder", "s3"])
def any_home(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path / "home")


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


@pytest.fixture
def released_project(whystars, tmp_path, monkeypatch):
    """The working directory, holding a study and a home that the release made in another folder."""
    with tarfile.open(Path(__file__).parent / "released" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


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
