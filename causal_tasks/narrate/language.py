"""The optional narrator: a language model writes a sentence for each piece. No torch is loaded on import."""

from collections.abc import Callable, Sequence

from causal_tasks.errors import InputError
from causal_tasks.narrate.language_prompts import EXAMPLES, prompt
from causal_tasks.narrate.pieces import Piece, linearise


def writer(
    model: str, *, endpoint: str | None = None, shots: int = 3, tags: bool = True
) -> Callable[[Sequence[Piece]], list[str]]:
    """One unchecked sentence for each piece, empty where the model gave none.

    `model` is a Hugging Face name or folder or, with `endpoint`, the name that the server knows it by.
    A model from `whystars teach` is prompted as it was in training, whatever `shots` and `tags` say.
    """
    if not 0 <= shots <= len(EXAMPLES):
        raise InputError(f"There are {len(EXAMPLES)} examples to show. Ask for 0 to {len(EXAMPLES)} shots.")
    complete: Callable[[Sequence[str]], list[str]]
    if endpoint is not None:
        from causal_tasks.narrate.language_endpoint import Endpoint

        complete = Endpoint(endpoint, model).complete
    else:
        from causal_tasks.narrate.language_local import LocalModel

        local = LocalModel(model)
        complete = local.complete
        if local.taught:
            shots, tags = 0, local.taught["tags"]

    def write(pieces: Sequence[Piece]) -> list[str]:
        answers = complete([prompt(linearise(piece, tags), shots, tags) for piece in pieces])
        # A model that only continues text goes on to make up further examples.
        return [answer.strip().partition("\n")[0].strip() for answer in answers]

    return write
