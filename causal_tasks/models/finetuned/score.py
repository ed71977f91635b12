"""Scoring new text with the `finetuned` model. One fold's weights are in memory at a time."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from causal_tasks.models.data import Bags
from causal_tasks.models.description import Description, checkpoint_name
from causal_tasks.models.finetuned.network import TunedNetwork
from causal_tasks.text.pretrained import locate


def score(folder: Path, about: Description, bags: Bags) -> np.ndarray:
    assert about.base
    network = TunedNetwork(locate(*about.base)[0], about.max_tokens)
    sequences, outputs = network.packer.sequences(bags), []
    for fold in range(about.folds):
        network.restore(load_file(folder / checkpoint_name(fold)))
        scaled = network.predict(sequences, np.arange(len(sequences))) * network.scale + network.level
        outputs.append(scaled.cpu().double().numpy())
    return np.stack(outputs)
