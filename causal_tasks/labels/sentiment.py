"""How favourable a clause is, from -1 to 1. No model of tone is trained on the ratings."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from causal_tasks.errors import InputError

LEXICON = "lexicon"
# Raise this whenever the same model and prompt would give other digits, so that old tones are not reused.
VERSION = 2
PROMPT = "Review: {}\nnegative or positive?"


def lexicon_tone(texts: Sequence[str], progress: Callable[[int], object] | None = None) -> np.ndarray:
    """A column of tones by VADER (Hutto and Gilbert 2014), which needs no download. Unknown words score 0."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    score = SentimentIntensityAnalyzer().polarity_scores
    scores = np.array([score(text)["compound"] for text in texts], dtype=np.float32)[:, None]
    if progress:
        progress(len(texts))
    # One mild word scores about 0.4 there, and should count as a clear opinion here.
    return np.tanh(2.5 * scores)


class Judge:
    """An instruction-tuned T5, or a classifier whose labels run from negative to positive."""

    def __init__(self, folder: Path) -> None:
        from causal_tasks.text.pretrained import Pretrained, read_config

        self._prompted = bool(read_config(folder).get("is_encoder_decoder"))
        self._reader = Pretrained(folder, "answer" if self._prompted else "classify")
        if self._prompted:
            answers = self._reader.tokenizer(["negative", "positive"], add_special_tokens=False)
            self._answers = answers.input_ids
        else:
            self._values = _label_values(self._reader.model.config.id2label, folder)

    def __call__(self, texts: Sequence[str], progress: Callable[[int], object] | None = None) -> np.ndarray:
        """One float16 column of tones."""
        if self._prompted:
            tones = self._reader.map([PROMPT.format(text) for text in texts], self._ask, progress)
        else:
            tones = self._reader.map(texts, self._classify, progress)
        return tones.astype(np.float16)[:, None]

    def _ask(self, model: Any, ids: Any) -> Any:
        start = ids.new_full((len(ids), 1), model.config.decoder_start_token_id)
        logits = model(input_ids=ids, decoder_input_ids=start, use_cache=False).logits[:, 0].float()
        return ((logits[:, self._answers[1][0]] - logits[:, self._answers[0][0]]) / 2).tanh()

    def _classify(self, model: Any, ids: Any) -> Any:
        chances = model(input_ids=ids).logits.float().softmax(-1)
        return chances @ chances.new_tensor(self._values)


def _label_values(labels: dict[int, str], folder: Path) -> list[float]:
    names = [labels[index].lower() for index in sorted(labels)]
    if all(name[:3] in ("neg", "neu", "pos") for name in names):
        return [{"neg": -1.0, "neu": 0.0, "pos": 1.0}[name[:3]] for name in names]
    if all("star" in name for name in names):
        return list(np.linspace(-1, 1, len(names)))
    raise InputError(
        f"The sentiment model in {folder} has the labels {', '.join(names[:5])}. "
        "Set `sentiment` to one whose labels are negative and positive, or stars."
    )
