"""The study's settings for the `finetuned` model."""

from pydantic import Field

from causal_tasks.section import Section


class Tuning(Section):
    base: str = "distilbert/distilbert-base-uncased"
    max_tokens: int = Field(default=450, ge=8, le=8192)
