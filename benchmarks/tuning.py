"""Tuning speed and held-out loss beside a plain fp32 loop, on the same model, tokens, heads and settings.

The outcome is a teacher's rating, and the treatment a difficulty above 3 of 5. Both sides are timed from a
loaded model to their best epoch's weights, and speed counts the tokens trained on, without padding.
"""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import transformers
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer, DataCollatorWithPadding, get_linear_schedule_with_warmup

from benchmarks.common import parser, read
from causal_tasks.cohorts.cohort import finish
from causal_tasks.cohorts.from_table import Roles, draft_from_table
from causal_tasks.cohorts.samples import sample_of
from causal_tasks.models.data import Sample
from causal_tasks.models.finetuned import training as tuning
from causal_tasks.models.finetuned.network import TunedNetwork
from causal_tasks.models.finetuned.packing import Packer
from causal_tasks.models.finetuned.training import Recipe
from causal_tasks.models.heads import Heads, losses
from causal_tasks.study.tuning import Tuning
from causal_tasks.text.pretrained import hardware, locate

DEFAULTS = Recipe(**Tuning().model_dump(exclude={"base"}), alpha=0.5, seed=0)
TARGET = 4
# A smaller table may have too few units in an arm to make a cohort.
_LEAST_UNITS = 200


@dataclass(frozen=True)
class Task:
    """Units to learn from, to choose the epoch by, and to be judged on. Outcomes are in SDs."""

    folder: Path
    recipe: Recipe
    sample: Sample
    sequences: list[np.ndarray]
    learn: np.ndarray
    stop: np.ndarray
    held: np.ndarray

    def targets(self, units: np.ndarray) -> tuple[Tensor, Tensor]:
        outcome = self.sample.outcome
        scaled = (outcome[units] - outcome[self.learn].mean()) / outcome[self.learn].std()
        return torch.tensor(self.sample.treatment[units]).float(), torch.tensor(scaled).float()

    def losses(self, outputs: Tensor, units: np.ndarray) -> np.ndarray:
        error, entropy = losses(outputs.cpu(), *self.targets(units))
        return (error + self.recipe.alpha * entropy).numpy()


# A contender loads its model, and gives a function that trains it and counts the epochs, and one that scores.
Ready = tuple[Callable[[], int], Callable[[np.ndarray], Tensor]]


def rated(data: Path) -> pd.DataFrame:
    return read(data, "professors").dropna(subset=["text", "rating", "difficulty_rating"])


def short_texts(reviews: pd.DataFrame) -> pd.DataFrame:
    return reviews[reviews["text"].str.split().str.len().between(10, 25)].drop_duplicates("text")


def long_texts(reviews: pd.DataFrame) -> pd.DataFrame:
    """Teachers whose reviews fill a sequence, so that neither side pads."""
    teachers = reviews.groupby("entity").agg(
        {"text": "\n".join, "rating": "mean", "difficulty_rating": "mean"}
    )
    return teachers[teachers["text"].str.split().str.len() > DEFAULTS.max_tokens]


def draw_table(texts: pd.DataFrame, units: int, seed: int) -> pd.DataFrame:
    drawn = texts.sample(max(units, _LEAST_UNITS), random_state=seed)
    return drawn.assign(hard=(drawn["difficulty_rating"] > 3).astype(int))


def draw_task(texts: pd.DataFrame, learn: int, held: int, folder: Path, recipe: Recipe) -> Task:
    ends = np.cumsum([learn, math.ceil(tuning.STOPPING_SHARE * learn), held])
    table = draw_table(texts, ends[-1], recipe.seed)
    draft, corpus = draft_from_table(table, Roles("hard", "rating", "text"))
    sample = sample_of(finish(draft, recipe.seed), corpus.texts, np.zeros(len(corpus.texts)), None)
    assert sample.bags is not None
    sequences = Packer(AutoTokenizer.from_pretrained(folder), recipe.max_tokens).sequences(sample.bags)
    groups = np.split(np.random.default_rng(recipe.seed).permutation(len(table)), ends)
    return Task(folder, recipe, sample, sequences, *groups[:3])


class Stock(nn.Module):
    """The heads over Hugging Face's model as it comes, with its dropout and its padded batches."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task
        self.encoder = AutoModel.from_pretrained(task.folder, dtype=torch.float32)
        self.pad = DataCollatorWithPadding(AutoTokenizer.from_pretrained(task.folder))
        self.heads = Heads(1, self.encoder.config.hidden_size)
        self.heads.start_from(*task.targets(task.learn), torch.ones(1, len(task.learn)))
        self.to(hardware().device)
        self.curve: list[float] = []

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, treatment: Tensor, outcome: Tensor
    ) -> dict[str, Tensor]:
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        outputs = self.heads(states[None, :, 0])[0]
        error, entropy = losses(outputs, treatment, outcome)
        return {"loss": (error + self.task.recipe.alpha * entropy).mean(), "outputs": outputs}

    def rows(self, units: np.ndarray) -> Any:
        treatments, outcomes = (values.tolist() for values in self.task.targets(units))
        return [
            {"input_ids": self.task.sequences[unit].tolist(), "treatment": treatment, "outcome": outcome}
            for unit, treatment, outcome in zip(units, treatments, outcomes, strict=True)
        ]

    def batches(self, units: np.ndarray, shuffle: bool = False) -> DataLoader:
        return DataLoader(self.rows(units), self.task.recipe.batch_size, shuffle, collate_fn=self.pad)

    def optimiser(self, **options: Any) -> torch.optim.AdamW:
        rate = self.task.recipe.learning_rate
        groups = tuning.weight_groups(self.encoder, self.heads, rate)
        return torch.optim.AdamW(groups, rate, weight_decay=tuning.WEIGHT_DECAY, **options)

    @torch.no_grad()
    def predict(self, units: np.ndarray) -> Tensor:
        self.eval()
        return torch.cat([self(**batch.to(self.encoder.device))["outputs"] for batch in self.batches(units)])

    def should_stop(self) -> bool:
        """Ends an epoch by whystars's rule, and keeps the best one's weights."""
        self.curve.append(self.task.losses(self.predict(self.task.stop), self.task.stop).mean())
        if (waited := len(self.curve) - 1 - np.argmin(self.curve)) == 0:
            self.best = copy.deepcopy(self.state_dict())
        return bool(waited >= tuning.PATIENCE)

    def settle(self) -> int:
        self.load_state_dict(self.best)
        return len(self.curve)


def plain_loop(task: Task) -> Ready:
    model = Stock(task)

    def train() -> int:
        batches, optimiser = model.batches(task.learn, shuffle=True), model.optimiser()
        steps = len(batches) * task.recipe.epochs
        schedule = get_linear_schedule_with_warmup(optimiser, round(tuning.WARM_UP * steps), steps)
        for _ in range(task.recipe.epochs):
            model.train()
            for batch in batches:
                model(**batch.to(model.encoder.device))["loss"].backward()
                nn.utils.clip_grad_norm_(model.parameters(), tuning.MAX_GRADIENT_NORM)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
            if model.should_stop():
                break
        return model.settle()

    return train, model.predict


def whystars(**settings: Any) -> Callable[[Task], Ready]:
    def load(task: Task) -> Ready:
        recipe = replace(task.recipe, **settings)
        network = TunedNetwork(task.folder, recipe.max_tokens)

        def train() -> int:
            trainer = tuning.Trainer(network, task.sequences, task.sample, task.learn, recipe)
            curves, _ = trainer.fit(task.stop, np.random.default_rng(recipe.seed))
            return len(curves["validation_loss"])

        return train, lambda units: network.predict(task.sequences, units)

    return load


OURS = {"whystars": whystars(), "whystars, layers: 3": whystars(layers=3)}


def compare(
    task: Task,
    contenders: dict[str, Callable[[Task], Ready]],
    target: float,
    clock: Callable[[], float] = time.perf_counter,
) -> None:
    """Print a row for each contender. The first is the one that the others are set against."""
    tokens = sum(len(task.sequences[unit]) for unit in task.learn)
    print(
        f"\n{len(task.learn):,} texts of {tokens / len(task.learn):.0f} tokens, {len(task.held):,} held out, "
        f"seed {task.recipe.seed}\n{'':28}epochs  seconds  tokens/s  ratio (target {target})"
        + "  held-out loss (difference, SE)"
        * bool(len(task.held))
    )
    speeds, held_out = [], []
    for label, load in contenders.items():
        torch.manual_seed(task.recipe.seed)
        train, predict = load(task)
        start = clock()
        epochs, seconds = train(), clock() - start
        speeds.append(epochs * tokens / seconds)
        row = f"{label:28}{epochs:6}{seconds:9.1f}{speeds[-1]:10,.0f}{speeds[-1] / speeds[0]:18.2f}"
        if len(task.held):
            held_out.append(task.losses(predict(task.held), task.held))
            gap = held_out[-1] - held_out[0]
            row += f"{held_out[-1].mean():15.3f} ({gap.mean():+.3f}, {gap.std() / math.sqrt(len(gap)):.3f})"
        print(row, flush=True)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--base", default=Tuning().base, help="the encoder (default: %(default)s)")
    arguments.add_argument("--short", type=int, default=480, help="short texts to learn from")
    arguments.add_argument("--held-out", type=int, default=1_000, help="short texts to be judged on")
    arguments.add_argument("--long", type=int, default=48, help="full-length texts to learn from once, or 0")
    arguments.add_argument("--seeds", type=int, nargs="+", default=[0], help="a draw of short texts for each")
    arguments.add_argument("--cpu-time", action="store_true", help="time the process, on a busy machine")
    given = arguments.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    reviews, (folder, _) = rated(given.data), locate(given.base)
    contenders = {"plain fp32 loop": plain_loop, **OURS}
    clock = time.process_time if given.cpu_time else time.perf_counter
    print(f"{given.base} on {hardware().device}, {hardware().precision}, {torch.get_num_threads()} threads")
    if given.long:
        once = replace(DEFAULTS, epochs=1)
        compare(draw_task(long_texts(reviews), given.long, 0, folder, once), contenders, TARGET, clock)
    for seed in given.seeds:
        recipe = replace(DEFAULTS, seed=seed)
        task = draw_task(short_texts(reviews), given.short, given.held_out, folder, recipe)
        compare(task, contenders, TARGET, clock)


if __name__ == "__main__":
    main()
