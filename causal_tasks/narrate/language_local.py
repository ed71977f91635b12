"""A Hugging Face model on this machine, sequence-to-sequence or causal."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from causal_tasks.errors import InputError
from causal_tasks.narrate.language_prompts import MAX_NEW_TOKENS
from causal_tasks.text.pretrained import hardware, load, locate, read_config

FORMAT = 1
# The key in config.json that marks a model as taught.
TAUGHT = "whystars_narrator"
MAX_TOKENS = 1_024
_BATCH = 16
_TAG = re.compile(r"<([A-Z]+)>")


class LocalModel:
    def __init__(self, name: str, dtype: torch.dtype | None = None) -> None:
        try:
            folder, _ = locate(str(Path(name).expanduser()))
        except InputError as error:
            raise InputError(
                f"'{name}' is neither a folder nor a model that can be downloaded. "
                "Check its name and the connection to huggingface.co."
            ) from error
        config = read_config(folder)
        self.taught: dict[str, Any] | None = config.get(TAUGHT)
        if self.taught and self.taught.get("format") != FORMAT:
            raise InputError(f"{name} was taught by another version of whystars. Teach it again.")
        self.hardware = hardware()
        # T5 overflows in fp16.
        dtype = dtype or (torch.bfloat16 if self.hardware.dtype == torch.bfloat16 else torch.float32)
        self.causal = not config.get("is_encoder_decoder")
        if self.causal:
            self.tokenizer, model = _load_causal(folder, config, dtype)
        else:
            self.tokenizer, model = load(folder, "answer", dtype)
        self.model = model.to(self.hardware.device)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.room = min(MAX_TOKENS, getattr(model.config, "max_position_embeddings", None) or MAX_TOKENS)
        self._knows_angles = "<" in self.tokenizer.decode(self._ids("a<b"), skip_special_tokens=True)

    def encode(self, prompt: str) -> list[int]:
        """T5's vocabulary has no "<", so a tokenizer like it gets `[POS]` for `<POS>`."""
        text = prompt if self._knows_angles else _TAG.sub(r"[\1]", prompt)
        if not self.tokenizer.chat_template:
            return list(self.tokenizer(text)["input_ids"])
        turn = [{"role": "user", "content": text}]
        return self._ids(self.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True))

    def encode_answer(self, sentence: str) -> list[int]:
        gap = " " if self.causal and not self.tokenizer.chat_template else ""
        return [*self._ids(gap + sentence), self.tokenizer.eos_token_id]

    def padded(self, rows: Sequence[list[int]], side: str) -> Any:
        batch = self.tokenizer.pad({"input_ids": list(rows)}, padding_side=side, return_tensors="pt")
        return batch.to(self.hardware.device)

    @torch.inference_mode()
    def complete(self, prompts: Sequence[str]) -> list[str]:
        """Greedy answers. A prompt that leaves the model no room for one gets an empty answer."""
        rows = [self.encode(prompt) for prompt in prompts]
        fitting = [place for place, row in enumerate(rows) if len(row) + MAX_NEW_TOKENS <= self.room]
        fitting.sort(key=lambda place: len(rows[place]))
        answers = [""] * len(rows)
        for start in range(0, len(fitting), _BATCH):
            places = fitting[start : start + _BATCH]
            batch = self.padded([rows[place] for place in places], "left" if self.causal else "right")
            written = self.model.generate(
                **batch,
                max_new_tokens=MAX_NEW_TOKENS,
                do_sample=False,
                num_beams=1,
                pad_token_id=self.tokenizer.pad_token_id,
            )
            skipped = batch["input_ids"].shape[1] if self.causal else 0
            for place, ids in zip(places, written[:, skipped:], strict=True):
                answers[place] = self.tokenizer.decode(ids, skip_special_tokens=True)
        return answers

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])


def _load_causal(folder: Path, config: dict[str, Any], dtype: torch.dtype) -> tuple[Any, Any]:
    """Loads straight from the folder, since a chat model's stop tokens are in generation_config.json."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    remedy = "Name a sequence-to-sequence or causal model with safetensors weights, as google/flan-t5-small."
    kinds = config.get("architectures") or []
    if not any(kind.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")) for kind in kinds):
        raise InputError(f"The model in {folder} does not write text: it is {json.dumps(kinds)}. {remedy}")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return tokenizer, transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype, use_safetensors=True, trust_remote_code=False
        )
    except Exception as error:  # The library's errors have no common base class.
        raise InputError(f"Cannot load the model in {folder} ({type(error).__name__}). {remedy}") from error
