"""What every part of the study file shares."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from causal_tasks.errors import suggest


def _as_list(value: Any) -> Any:
    """People write `covariates: cuisine`, or `keywords: waiter, staff`, where a list is meant."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return () if value is None else value


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Section(BaseModel):
    """A part of the study file. A key that it does not know is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return given
