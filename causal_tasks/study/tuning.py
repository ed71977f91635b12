"""The study's settings for the `finetuned` model."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from causal_tasks.study.section import Section


def _layers(value: Any) -> Any:
    if str(value).lower() == "all":
        return "all"
    if not str(value).isdecimal() or int(value) < 1:
        raise ValueError(f"got {value!r}. Use a whole number from 1 up, or all")
    return int(value)


class Tuning(Section):
    """`layers` counts those that are tuned, from the top. `epochs` is the most that a fold trains for."""

    base: str = Field(default="distilbert/distilbert-base-uncased", min_length=1)
    max_tokens: int = Field(default=450, ge=8, le=2048)
    layers: Annotated[int | Literal["all"], BeforeValidator(_layers)] = "all"
    epochs: int = Field(default=4, ge=1, le=100)
    learning_rate: float = Field(default=5e-5, gt=0, le=0.1)
    batch_size: int = Field(default=16, ge=1, le=1024)
    dropout: bool = False
