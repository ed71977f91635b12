"""The study's settings for the `finetuned` model."""

from pydantic import Field

from causal_tasks.study.section import Section


class Tuning(Section):
    """`epochs` is the most that a fold trains for: it stops sooner once its loss no longer falls."""

    base: str = Field(default="distilbert/distilbert-base-uncased", min_length=1)
    max_tokens: int = Field(default=450, ge=8, le=2048)
    epochs: int = Field(default=4, ge=1, le=100)
    learning_rate: float = Field(default=5e-5, gt=0, le=0.1)
    batch_size: int = Field(default=16, ge=1, le=1024)
    dropout: bool = False
