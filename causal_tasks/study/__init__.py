"""A study: what to read, which aspects to weigh, and how."""

import hashlib
import re
import unicodedata
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from causal_tasks.bundle import PACKAGE
from causal_tasks.errors import InputError, suggest
from causal_tasks.study.addresses import with_addresses_hidden
from causal_tasks.study.models import MODELS
from causal_tasks.study.quality import Quality
from causal_tasks.study.section import Names, Section
from causal_tasks.study.sources import Columns, Source, not_a_file
from causal_tasks.study.tuning import Tuning
from causal_tasks.study.web_sources import AnySource

Design = Literal["review", "entity", "history"]
Contrast = Literal["mention", "polarity"]
Split = Literal["entities", "reviews"]
Settings = TypeVar("Settings", bound=Section)
_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

PACKS = PACKAGE / "labels" / "packs"
_YAML = (".yaml", ".yml")
MAX_STUDY_BYTES = 1_000_000
MAX_ASPECTS = 200


class Narrative(Section):
    """Who did what to whom. Each role lists alternatives, and an empty one matches anything."""

    agent: Names = ()
    verb: Names
    patient: Names = ()
    negated: bool = False

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if not self.verb or not all(re.match(r"\w", verb) for verb in self.verb):
            raise ValueError("a narrative needs a verb. Add one, as in `verb: forget`")
        if long := [word for word in self.agent + self.patient if not word.isalpha()]:
            raise ValueError(f"'{long[0]}' is not one word. Give the noun alone, as `desk` for 'front desk'")
        return self


class Aspect(Section):
    """`discovered` names the split on which the aspect was found. Its cohort omits the explored part."""

    name: str = Field(min_length=1, max_length=200)
    contrast: Annotated[Contrast, _ANY_CASE] = "polarity"
    keywords: Names = ()
    by_meaning: bool = True
    column: str | None = None
    narrative: Narrative | None = None
    discovered: Split | None = None

    @model_validator(mode="before")
    @classmethod
    def _narratives_are_mentions(cls, given: Any) -> Any:
        is_narrative = isinstance(given, dict) and given.get("narrative")
        return {"contrast": "mention", **given} if is_narrative else given

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if self.narrative:
            if self.keywords or self.column or self.contrast != "mention":
                raise ValueError(f"'{self.name}' is a narrative. Remove its keywords, column and contrast")
        elif not (self.keywords or self.column) or not all(re.search(r"\w", word) for word in self.keywords):
            raise ValueError(
                f"'{self.name}' needs keywords, each with a letter or a digit, or a label column"
            )
        return self


class Window(Section):
    """The dates to use, ends included. `peak_years` narrows each aspect to its busiest run of years."""

    start: date | None = None
    end: date | None = None
    peak_years: int | None = Field(default=None, ge=1, le=100)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("the window ends before it starts. Swap its dates")
        return self


def _alpha(value: Any) -> Any:
    if value not in ("paper", "grid") and not (isinstance(value, int | float) and 0 < value <= 100):
        raise ValueError(f"got {value!r}. Use a number above 0 and up to 100, or paper, or grid")
    return value


def _model(name: str) -> str:
    if name not in MODELS:
        raise ValueError(f"got {name!r}. {suggest(name, MODELS)}")
    return name


class Study(Section):
    """`pack` is the one that `aspects` were taken from, if the study named one."""

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)
    sources: tuple[AnySource, ...] = ()
    columns: Columns = Columns()
    design: Annotated[Design, _ANY_CASE] = "review"
    model: Annotated[str, _ANY_CASE, AfterValidator(_model)] = "frozen"
    covariates: Names = ()
    segments: Names = ()
    schedule: str | None = "0 2 * * *"
    aspects: tuple[Aspect, ...] = Field(default=(), max_length=MAX_ASPECTS)
    pack: str | None = None
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    sentiment: str | None = None
    languages: Names = ("en",)
    window: Window = Window()
    standardise: str | None = None
    subsample: int | None = Field(default=None, ge=60)
    balanced: bool = False
    trim: bool = True
    alpha: Annotated[float | Literal["paper", "grid"], BeforeValidator(_alpha)] = 0.5
    headline: Literal["second_stage", "calibrated"] = "second_stage"
    quotes: bool = True
    quality: Quality = Quality()
    tuning: Tuning = Tuning()
    revision: str = ""
    seed: int = Field(default=0, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _distinct_aspects(self) -> Self:
        names = [aspect.name for aspect in self.aspects]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the aspect '{twice[0]}' is listed twice. Rename or remove one")
        if both := [aspect.column for aspect in self.aspects if aspect.column in self.adjusted]:
            raise ValueError(f"'{both[0]}' holds an aspect's labels. Remove it from covariates and segments")
        return self

    @property
    def sentiment_model(self) -> str:
        return self.sentiment or MODELS[self.model].sentiment

    @property
    def vector_encoder(self) -> str | None:
        """The encoder, unless neither the model nor the labeller reads its vectors."""
        return self.encoder if MODELS[self.model].reads_vectors or self.sentiment_model != "lexicon" else None

    @property
    def refit_model(self) -> str:
        return MODELS[self.model].refit_with or self.model

    @property
    def refit_alpha(self) -> float:
        """Refits do not choose an alpha of their own."""
        return 0.5 if isinstance(self.alpha, str) else self.alpha

    @property
    def adjusted(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.covariates + self.segments))

    @property
    def fields(self) -> tuple[str, ...]:
        """The columns beyond the standard roles that a snapshot must keep."""
        named = (*self.adjusted, self.standardise, *(aspect.column for aspect in self.aspects))
        return tuple(dict.fromkeys(name for name in named if name))


def pack_names() -> list[str]:
    return sorted(path.stem for path in PACKS.glob("*.yaml"))


@cache
def load_pack(name: str) -> tuple[Aspect, ...]:
    return build_study({"name": "pack", "aspects": name}).aspects


def load_study(path: str | Path, **overrides: Any) -> Study:
    """The study in a YAML file, or the default study of a file of reviews. Overrides of None are ignored."""
    url, path = "://" in str(path) and path, Path(path).expanduser()
    if url and not str(url).startswith("s3://"):
        raise not_a_file(str(url))
    if path.suffix.lower() in _YAML:
        settings = {"name": _name_of(path), **_read_yaml(path)}
        if not settings.get("sources"):
            raise InputError(f"{path} has no sources. Add `sources: [{{file: reviews.csv}}]`.")
    else:
        settings = {"name": _name_of(path), "sources": [{"file": url or path.name}]}
    if str(overrides.get("aspects")).lower().endswith(_YAML):
        overrides["aspects"] = Path(overrides["aspects"]).expanduser().absolute()
    settings |= {key: value for key, value in overrides.items() if value is not None}
    return build_study(settings, path.parent, origin=str(path))


def build_study(settings: dict[str, Any], folder: Path = Path(), origin: str = "The study") -> Study:
    """Check settings, with a pack's name expanded and file names made absolute against `folder`."""
    aspects, pack = settings.get("aspects") or (), None
    if settings.get("pack"):
        raise InputError(f"{origin}: unknown key 'pack'. Give the pack's name under `aspects`.")
    if isinstance(aspects, str | Path):
        aspects, pack = _listed_aspects(str(aspects), folder)
    try:
        study = Study.model_validate({**settings, "aspects": aspects, "pack": pack})
    except ValidationError as error:
        raise InputError(f"{origin}: {with_addresses_hidden(_first_problem(error))}") from None
    sources = (
        each.model_copy(update={"file": _located(each.file, folder)}) if isinstance(each, Source) else each
        for each in study.sources
    )
    return study.model_copy(update={"sources": tuple(sources)})


def _located(file: str, folder: Path) -> str:
    return file if "://" in file else str((folder / Path(file).expanduser()).absolute())


def _name_of(path: Path) -> str:
    """A name has only ASCII, so a digest stands for any other letters."""
    stem = Path(path.name.removesuffix(".gz")).stem
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", stem).strip("-_.")[:100] or "study"
    whole = unicodedata.normalize("NFC", stem).encode(errors="surrogateescape")
    return name if stem.isascii() else f"{name[:91]}-{hashlib.sha256(whole).hexdigest()[:8]}"


def _listed_aspects(name: str, folder: Path) -> tuple[Any, str | None]:
    """The aspects in a pack or a file, and the pack's name if it is one."""
    pack = None
    if name.lower().endswith(_YAML):
        path = folder / Path(name).expanduser()
    elif (pack := re.sub(r"[ -]", "_", name.lower())) in pack_names():
        path = PACKS / f"{pack}.yaml"
    else:
        raise InputError(f"There is no aspect pack '{name}'. {suggest(name, pack_names())}")
    listed = _read_yaml(path).get("aspects")
    if isinstance(listed, str) and listed in pack_names():
        return _listed_aspects(listed, folder)
    if not listed or not isinstance(listed, list):
        raise InputError(f"{path} lists no aspects. Give it an `aspects:` key with a list under it.")
    return listed, pack


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_STUDY_BYTES:
            raise InputError(f"{path} is over {MAX_STUDY_BYTES:,} bytes, too large for a study. Shorten it.")
        with path.open("rb") as file:
            settings = yaml.safe_load(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        cause = with_addresses_hidden(" ".join(str(error).split()))
        raise InputError(f"{path} is not valid YAML: {cause}. Fix it, and save it as UTF-8.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} holds no settings. `whystars init FILE` writes a study to start from.")
    return settings


def read_settings(kind: type[Settings], path: Path) -> Settings:
    """Another YAML file of settings, read and checked as a study is."""
    try:
        return kind.model_validate(_read_yaml(path))
    except ValidationError as error:
        raise InputError(f"{path}: {_first_problem(error)}") from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this key is missing. Add it"
    elif problem["type"] == "string_pattern_mismatch" and place == "name":
        message = f"got {problem['input']!r}. It names a folder, so use only A to Z, digits, _, . and -"
    elif problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
        message = f"got {problem['input']!r}. {message}"
    return f"{place + ': ' if place else ''}{message}{'' if message.endswith(('.', '?')) else '.'}"
