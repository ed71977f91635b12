from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from causal_tasks.errors import InputError
from causal_tasks.labels.sentiment import Judge
from causal_tasks.text.encoder import Encoder
from causal_tasks.text.pretrained import batches, locate

TEXTS = [
    "The roof leaks",
    "Kind teachers",
    "The school is a long way from the town",
    "Old roof",
    "The roof leaks!",
    "The school is a long way from the town and " * 6,
]


def test_batched_vectors_equal_one_at_a_time_in_full_precision(tiny_encoder):
    tokenizer, model = AutoTokenizer.from_pretrained(tiny_encoder), AutoModel.from_pretrained(tiny_encoder)
    with torch.no_grad():
        alone = torch.cat([model(**tokenizer(text, return_tensors="pt"))[0].mean(1) for text in TEXTS])
    cosines = (Encoder(Path(tiny_encoder))(TEXTS) * torch.nn.functional.normalize(alone).numpy()).sum(1)
    assert cosines.min() > 0.999


def test_batches_hold_every_text_once_within_the_budget():
    lengths = np.random.default_rng(0).integers(1, 40, 1000)
    groups = list(batches(lengths, 100))
    assert sorted(np.concatenate(groups)) == list(range(1000))
    assert all(lengths[group].sum() <= 100 and np.ptp(lengths[group]) == 0 for group in groups)


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="Name a Hugging Face model"):
        Encoder(locate(str(tmp_path))[0])


@pytest.mark.parametrize(
    "model", ["google/flan-t5-base", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"]
)
def test_a_real_judge_tells_praise_from_complaint_through_negation(model):
    texts = [
        "The waiter was wonderful",
        "The waiter was rude",
        "The soup was not good",
        "They never let us down",
    ]
    assert np.sign(Judge(locate(model)[0])(texts)[:, 0]).tolist() == [1, -1, -1, 1]


def test_a_vector_does_not_depend_on_its_batch(tiny_encoder):
    encoder, texts = Encoder(Path(tiny_encoder)), [f"The roof leaks on day {day}" for day in range(70)]
    assert (encoder(texts) == np.concatenate([encoder([text]) for text in texts])).all()
