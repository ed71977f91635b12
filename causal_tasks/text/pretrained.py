"""Finding a pretrained model, and running it over many short texts as fast as the hardware allows."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from threadpoolctl import threadpool_limits
from torch.nn.attention import SDPBackend, sdpa_kernel

from causal_tasks.errors import InputError

MAX_TOKENS = 256
# All the attention kernels but cuDNN's, which builds a plan for each new length of text.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_FILES = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors"]
_TASKS = {
    "encode": "MODEL_MAPPING",
    "classify": "MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING",
    "answer": "MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING",
}
_CPU_TOKEN_BUDGET = 2_048
_GPU_TOKEN_BUDGET = 65_536


class HubUnavailable(InputError, ConnectionError):
    """The model hub did not answer. As a ConnectionError, it is worth another try later."""


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")


def hardware() -> Hardware:
    """Use CUDA if it is present. Use bf16 only where it is native, since emulating it is slower than fp32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(torch.device("cuda"), torch.bfloat16 if native else torch.float16)
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return Hardware(torch.device("cpu"), torch.bfloat16 if native else torch.float32)


def one_thread() -> threadpool_limits:
    """Keep torch to the calling thread, until the result is exited.

    Threads that each work alone beat threads that share each small product, do not stall each other on a
    busy machine, and give the same bits however many there are.
    """
    torch.get_num_threads()  # Its first call on a thread sets that thread's count.
    return threadpool_limits(1, "openmp")


def require_gpu() -> None:
    if not torch.cuda.is_available():
        cause = "this build of torch has no CUDA" if torch.version.cuda is None else "CUDA finds no device"
        raise InputError(
            f"This task was given a GPU, but {cause}. Use the CUDA image on a node with NVIDIA's driver and "
            "device plugin, or set `gpus: 0` to run on the CPU."
        )


def locate(name: str, revision: str | None = None) -> tuple[Path, str]:
    """A model's folder and revision. The hub is asked only for a model that is not on this machine."""
    if (folder := Path(name)).is_dir():
        digest = hashlib.sha1(usedforsecurity=False)
        for file in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
            digest.update(file.read_bytes())
        return folder, digest.hexdigest()

    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        weights = try_to_load_from_cache(name, "model.safetensors", revision=revision)
        if isinstance(weights, str):
            folder = Path(weights).parent
        else:
            # The small files come first, so that finding the weights on disk proves a whole download.
            snapshot_download(name, revision=revision, allow_patterns=_FILES[:-1])
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except Exception as error:  # The hub's client raises its own, its transport's and the system's errors.
        raise (HubUnavailable if _is_outage(error) else InputError)(
            f"Cannot download the model '{name}' ({type(error).__name__}). Check its name and the connection "
            "to huggingface.co, name a local folder in its place, or use --model words, which needs no "
            "download."
        ) from error
    return folder, folder.name


def _is_outage(error: BaseException) -> bool:
    """Whether waiting could help. It cannot for a refused name, offline mode or a fault of the disk."""
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, OfflineModeIsEnabled

    if isinstance(error, LocalEntryNotFoundError):  # The client turned to its cache after the real failure.
        error = error.__cause__ or error
    if isinstance(error, HfHubHTTPError):
        return error.response.status_code >= 500 or error.response.status_code in (408, 429)
    if isinstance(error, ConnectionError | TimeoutError):
        return not isinstance(error, OfflineModeIsEnabled)
    # What is neither the system's error nor a malformed name comes from the client's transport.
    return not isinstance(error, OSError | ValueError)


def read_config(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{folder} has no readable config.json. Name a Hugging Face model's folder."
        ) from error


def load(folder: Path, task: str, dtype: torch.dtype, **options: Any) -> tuple[Any, Any]:
    """The tokenizer and the model in `folder`, with the head for a task in `_TASKS`."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "true")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        config = transformers.AutoConfig.from_pretrained(folder)
        if getattr(config, "dense_act_fn", None) == "gelu_new":
            config.dense_act_fn = (
                "gelu_pytorch_tanh"  # The same function, in one pass where that takes eight.
            )
        files = sorted(folder.glob(_FILES[-1])) or [folder / "model.safetensors"]
        weights = {
            name: _tensor(path, name, dtype) for path in files for name in safe_open(path, "pt").offset_keys()
        }
        kind = getattr(transformers, _TASKS[task])[type(config)]
        model = kind.from_pretrained(None, config=config, state_dict=weights, dtype=dtype, **options)
    except Exception as error:  # The errors of transformers and safetensors have no common base class.
        raise InputError(
            f"Cannot load the model in {folder}: {str(error).splitlines()[0]} "
            "Name a Hugging Face model that has safetensors weights."
        ) from error
    return tokenizer, model.eval()


def _tensor(path: Path, name: str, dtype: torch.dtype) -> torch.Tensor:
    """The file is mapped anew for each tensor. Otherwise every weight would stay in memory twice."""
    with safe_open(path, "pt") as file:
        tensor: torch.Tensor = file.get_tensor(name).to(dtype, copy=True)
    return tensor


class Pretrained:
    """A pretrained model set up for inference."""

    def __init__(self, folder: Path, task: str) -> None:
        self.hardware = hardware()
        on_cpu = self.hardware.device.type == "cpu"
        # At the length of a clause, plain matrix products beat the CPU's fused attention.
        options = {"attn_implementation": "eager"} if on_cpu else {}
        self.tokenizer, model = load(folder, task, self.hardware.dtype, **options)
        self.model = model.to(self.hardware.device).requires_grad_(False)
        self.tokenizer.backend_tokenizer.no_padding()
        self.tokenizer.backend_tokenizer.enable_truncation(MAX_TOKENS)
        self._budget = _CPU_TOKEN_BUDGET if on_cpu else _GPU_TOKEN_BUDGET
        self._workers = torch.get_num_threads() if on_cpu else 1

    def map(
        self,
        texts: Sequence[str],
        run: Callable[[Any, torch.Tensor], torch.Tensor],
        progress: Callable[[int], object] | None = None,
    ) -> np.ndarray:
        """`run(model, token ids)` for each text, as float32 rows in the order given."""
        tokens = [
            encoding.ids for encoding in self.tokenizer.backend_tokenizer.encode_batch_fast(list(texts))
        ]
        lengths = np.fromiter(map(len, tokens), int, len(tokens))
        # The largest go first, so that no thread is left alone with one at the end.
        order = sorted(batches(lengths, self._budget), key=lambda batch: -lengths[batch].sum())

        @torch.inference_mode()
        def work(batch: np.ndarray) -> torch.Tensor:
            ids = torch.from_numpy(np.array([tokens[index] for index in batch]))
            return run(self.model, ids.to(self.hardware.device, non_blocking=True))

        rows = []
        with sdpa_kernel(KERNELS), ThreadPoolExecutor(self._workers, initializer=one_thread) as pool:
            for own in pool.map(work, order):
                rows.append(own)
                if progress:
                    progress(len(own))
        return torch.cat(rows).float().cpu().numpy()[np.argsort(np.concatenate(order))]


def batches(lengths: np.ndarray, budget: int) -> Iterator[np.ndarray]:
    """Positions of texts of one length, at most `budget` tokens at a time. Nothing is ever padded."""
    order = np.argsort(lengths, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        size = max(1, budget // lengths[group[0]])
        for start in range(0, len(group), size):
            yield group[start : start + size]


def word_at(text: str, encoding: Any, word_id: int) -> str:
    """A whole word in lower case, however many tokens it took."""
    start, end = encoding.word_to_chars(word_id)
    return text[start:end].strip().strip(".!?").lower()
