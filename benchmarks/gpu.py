"""One GPU: encoding beside sentence-transformers, tuning beside the Hugging Face Trainer, and both the
vectors and an estimate beside the CPU's."""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
import transformers
from sentence_transformers import SentenceTransformer

from benchmarks import tuning
from benchmarks.common import parser, timed
from causal_tasks import estimate_effect
from causal_tasks.models.finetuned.training import MAX_GRADIENT_NORM, WARM_UP
from causal_tasks.study import Study
from causal_tasks.text.corpus import build_corpus
from causal_tasks.text.encoder import Encoder
from causal_tasks.text.pretrained import hardware, locate

TARGET = 2
MOST_STANDARD_ERRORS = 0.2


@dataclass(frozen=True)
class Sizes:
    """Reviews to encode and to estimate from, and texts to tune on. A quarter as many are held out."""

    encoded: int
    batch_sizes: tuple[int, ...]
    estimated: int
    short: int
    long: int
    epochs: int


FULL = Sizes(60_000, (128, 256, 512, 1_024, 2_048, 4_096), 5_000, 8_000, 1_600, tuning.DEFAULTS.epochs)
SMALL = Sizes(60, (32, 128), 200, 32, 4, 1)


def random_models(folder: Path, texts: pd.Series) -> tuple[Path, Path]:
    """The shapes of the default encoder and the default base, with a vocabulary learnt from `texts`."""
    minilm = transformers.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1_536)
    tokenizer: Any = transformers.BertTokenizer(model_max_length=minilm.max_position_embeddings)
    tokenizer = tokenizer.train_new_from_iterator(texts.tolist(), minilm.vocab_size, show_progress=False)
    torch.manual_seed(0)
    for name, config in {"encoder": minilm, "base": transformers.DistilBertConfig()}.items():
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder / "encoder", folder / "base"


def compare_encoding(folder: Path, clauses: list[str], batch_sizes: tuple[int, ...]) -> None:
    peer = SentenceTransformer(str(folder), model_kwargs={"dtype": hardware().dtype})
    encoders: dict[str, Any] = {
        f"sentence-transformers, batches of {size:,}": partial(peer.encode, batch_size=size)
        for size in batch_sizes
    }
    print(f"\nEncoding {len(clauses):,} clauses in {hardware().precision}, the better of two runs")
    speeds = []
    for label, encode in (encoders | {"whystars": Encoder(folder)}).items():
        speeds.append(len(clauses) / min(timed(partial(encode, clauses))[1] for _ in range(2)))
        print(f"{label:42}{speeds[-1]:10,.0f} clauses/s", flush=True)
    print(f"ratio to the best batch size: {speeds[-1] / max(speeds[:-1]):.2f} (target {TARGET})")


def trainer(task: tuning.Task) -> tuning.Ready:
    model = tuning.Stock(task)

    class EndEpoch(transformers.TrainerCallback):
        def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            control.should_training_stop |= model.should_stop()

    def train() -> int:
        with tempfile.TemporaryDirectory() as folder:
            arguments = transformers.TrainingArguments(
                folder,
                per_device_train_batch_size=task.recipe.batch_size,
                num_train_epochs=task.recipe.epochs,
                warmup_steps=WARM_UP,
                max_grad_norm=MAX_GRADIENT_NORM,
                seed=task.recipe.seed,
                bf16=hardware().dtype == torch.bfloat16,
                fp16=hardware().dtype == torch.float16,
                use_cpu=not torch.cuda.is_available(),
                save_strategy="no",
                logging_strategy="no",
                report_to="none",
                disable_tqdm=True,
            )
            # The Trainer would spread over every GPU of the host, with a batch for each.
            arguments._n_gpu = min(arguments.n_gpu, 1)
            own = transformers.Trainer(
                model,
                arguments,
                data_collator=model.pad,
                train_dataset=model.rows(task.learn),
                optimizers=(model.optimiser(fused=True), None),
                callbacks=[EndEpoch()],
            )
            own.remove_callback(transformers.PrinterCallback)
            own.train()
        return model.settle()

    return train, model.predict


def compare_tuning(folder: Path, reviews: pd.DataFrame, sizes: Sizes) -> None:
    contenders = {f"Trainer, {hardware().precision}": trainer, **tuning.OURS}
    recipe = replace(tuning.DEFAULTS, epochs=sizes.epochs)
    for texts, units in (
        (tuning.long_texts(reviews), sizes.long),
        (tuning.short_texts(reviews), sizes.short),
    ):
        task = tuning.draw_task(texts, units, units // 4, folder, recipe)
        # Otherwise the first contender would pay for loading the device's kernels.
        for load in contenders.values():
            load(replace(task, learn=task.learn[: units // 20 + 2], recipe=replace(recipe, epochs=1)))[0]()
        tuning.compare(task, contenders, TARGET)


def answers(table: pd.DataFrame, folder: Path, settings: dict[str, Any]) -> tuple[str, np.ndarray, Any]:
    """This process's hardware, its vectors of length one, and its `frozen` effect, with nothing cached."""
    vectors = Encoder(folder)(build_corpus(table["text"]).texts["text"].tolist()).astype(float)
    with tempfile.TemporaryDirectory() as home:
        effect = estimate_effect(
            table, "hard", "rating", text="text", home=home, model="frozen", encoder=str(folder), **settings
        )
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return f"{hardware().device}, {hardware().precision}", unit, effect


def compare_with_cpu(table: pd.DataFrame, folder: Path, settings: dict[str, Any]) -> None:
    here = answers(table, folder, settings)
    with (
        patch.dict(os.environ, CUDA_VISIBLE_DEVICES=""),
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        cpu = pool.submit(answers, table, folder, settings).result()
    print(f"\nAgreement on {len(table):,} reviews")
    for label, _, effect in (here, cpu):
        print(f"{label:18}estimate {effect.estimate:.4f}, standard error {effect.std_error:.4f}")
    cosines = (here[1] * cpu[1]).sum(1)
    moved = abs(here[2].estimate - cpu[2].estimate) / cpu[2].std_error
    print(f"cosine between vectors: mean {cosines.mean():.5f}, least {cosines.min():.5f}")
    print(f"the estimates differ by {moved:.3f} standard errors (target {MOST_STANDARD_ERRORS} or less)")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--random-weights", action="store_true", help="download nothing; then only the speeds mean much"
    )
    arguments.add_argument("--small", action="store_true", help="a few texts, to try the code on a CPU")
    given = arguments.parse_args()
    if not (given.small or torch.cuda.is_available()):
        arguments.error("CUDA finds no device. Run this on a GPU host, or pass --small to try it on the CPU.")
    sizes, reviews = SMALL if given.small else FULL, tuning.rated(given.data)
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU, so no target is tested"
    print(f"{device}; {torch.get_num_threads()} threads; torch {torch.__version__}")
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as models:
        if given.random_weights:
            encoder, base = random_models(Path(models), reviews["text"])
        else:
            study = Study(name="defaults")
            encoder, base = (locate(name)[0] for name in (study.encoder, study.tuning.base))
        clauses = build_corpus(reviews["text"].sample(sizes.encoded, random_state=0)).texts["text"].tolist()
        compare_encoding(encoder, clauses, sizes.batch_sizes)
        compare_tuning(base, reviews, sizes)
        table = tuning.draw_table(reviews, sizes.estimated, 0)
        compare_with_cpu(table, encoder, {"sentiment": "lexicon"} if given.random_weights else {})


if __name__ == "__main__":
    main()
