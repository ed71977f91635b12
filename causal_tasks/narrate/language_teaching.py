"""Fine-tuning a local model on pairs of a linearised piece and its sentence."""

import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from causal_tasks.errors import InputError
from causal_tasks.narrate.language_local import FORMAT, TAUGHT, LocalModel
from causal_tasks.narrate.language_prompts import MAX_NEW_TOKENS, prompt

MAX_PAIRS = 100_000
_BATCH = 4
_RATE = {"seq2seq": 5e-4, "causal": 5e-5}
_IGNORED = -100
_LINK = r"<H> [^<]+ <(?:POS|NEG|UNCLEAR|CAUSES|WITH|WITH> <(?:POS|NEG|UNCLEAR))> <T> [^<]+"
_PIECE = re.compile(rf"<S> {_LINK}(?: \| {_LINK})* <E>")
_SIGN = re.compile("<(POS|NEG|UNCLEAR)>")
_log = logging.getLogger(__name__)


def teach(
    pairs: Sequence[tuple[str, str]], model: str, output: Path, epochs: int = 3, rate: float | None = None
) -> list[float]:
    """Tune every weight, save the model in `output`, and give each epoch's mean training loss."""
    pairs = [(" ".join(line.split()), " ".join(sentence.split())) for line, sentence in pairs]
    tags = _check(pairs)
    if rate is not None and not 0 < rate < 1:
        raise InputError(f"The learning rate is {rate}. Give one between 0 and 1, such as 0.0005.")
    _reserve(output)
    local = LocalModel(model, torch.float32)
    rows = [(local.encode(prompt(line, 0, tags)), local.encode_answer(text)) for line, text in pairs]
    for number, (asked, answer) in enumerate(rows, 1):
        if len(answer) > MAX_NEW_TOKENS or len(asked) + MAX_NEW_TOKENS > local.room:
            raise InputError(
                f"Pair {number} is too long: a sentence may have {MAX_NEW_TOKENS} tokens, and a prompt "
                f"{local.room - MAX_NEW_TOKENS}. Shorten it, or split the piece."
            )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        losses = _tune(local, rows, epochs, rate or _RATE["causal" if local.causal else "seq2seq"])
    setattr(local.model.config, TAUGHT, {"format": FORMAT, "tags": tags})
    local.tokenizer.save_pretrained(output)
    local.model.save_pretrained(output)
    return losses


def _check(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether the pieces carry sign tags."""
    if not 0 < len(pairs) <= MAX_PAIRS:
        raise InputError(f"There are {len(pairs):,} pairs. Give from 1 to {MAX_PAIRS:,}.")
    for number, (line, sentence) in enumerate(pairs, 1):
        if not _PIECE.fullmatch(line):
            raise InputError(
                f"Pair {number} has no piece that can be read. Write it as <S> <H> rain <POS> <T> crops <E>."
            )
        if not sentence:
            raise InputError(f"Pair {number} has no sentence. Write one, or remove the pair.")
    tagged = [bool(_SIGN.search(line)) for line, _ in pairs]
    if len(set(tagged)) > 1:
        raise InputError(
            f"Pair {tagged.index(True) + 1} has sign tags, and pair {tagged.index(False) + 1} has none. "
            "Write all the pieces one way."
        )
    return tagged[0]


def _reserve(output: Path) -> None:
    """Find out before the training that its result can be kept."""
    try:
        output.mkdir(parents=True, exist_ok=True)
        taken = any(output.iterdir())
    except OSError as error:
        raise InputError(f"Cannot write to {output}: {error.strerror}. Choose another --output.") from None
    if taken:
        raise InputError(f"{output} is not empty. Choose another --output, or delete it.")


def _tune(
    local: LocalModel, rows: Sequence[tuple[list[int], list[int]]], epochs: int, rate: float
) -> list[float]:
    model, chip = local.model.train(), local.hardware
    optimiser = torch.optim.AdamW(model.parameters(), lr=rate, fused=True)
    steps = epochs * math.ceil(len(rows) / _BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.1, steps)
    losses = []
    for epoch in range(1, epochs + 1):
        total = 0.0
        for places in torch.randperm(len(rows)).split(_BATCH):
            with torch.autocast(chip.device.type, torch.bfloat16, enabled=chip.dtype == torch.bfloat16):
                loss = model(**_batch(local, [rows[place] for place in places]), use_cache=False).loss
            if not loss.isfinite():
                raise InputError(f"Training diverged at a learning rate of {rate}. Lower --learning-rate.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            total += loss.item() * len(places)
        losses.append(total / len(rows))
        _log.info("Epoch %d of %d: loss %.3f", epoch, epochs, losses[-1])
    return losses


def _batch(local: LocalModel, rows: Sequence[tuple[list[int], list[int]]]) -> dict[str, Any]:
    """Only the sentence counts towards the loss."""
    if local.causal:
        inputs = [asked + answer for asked, answer in rows]
        targets = [[_IGNORED] * len(asked) + answer for asked, answer in rows]
    else:
        inputs, targets = [asked for asked, _ in rows], [answer for _, answer in rows]
    labels = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in targets], True, _IGNORED)
    return {**local.padded(inputs, "right"), "labels": labels.to(local.hardware.device)}
