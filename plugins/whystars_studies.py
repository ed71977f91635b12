"""Which studies get a DAG. A broken file is listed with its problem, so that it stops no other."""

import os
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from airflow.exceptions import AirflowTimetableInvalid
from airflow.timetables.trigger import CronTriggerTimetable

from causal_tasks.errors import InputError
from causal_tasks.study import Study, load_study

AUDIT = "_audit"
TOP_LEVEL_KEY = re.compile(rb"^(?:\xef\xbb\xbf)?(\w+)\s*:", re.MULTILINE)


@dataclass(frozen=True)
class Listing:
    path: Path
    name: str
    schedule: str | None
    problem: str | None = None
    aspects: tuple[str, ...] = ()


def studies_place() -> Path:
    return Path(_place("WHYSTARS_STUDIES", "studies"))


def results_home() -> str:
    return _place("WHYSTARS_HOME", "whystars")


def _place(variable: str, default: str) -> str:
    return os.environ.get(variable) or str(Path(os.environ.get("AIRFLOW_HOME", "~/airflow"), default))


def find_studies(place: Path) -> list[Listing]:
    """The study in a file, or those in a folder's YAML files, each under a name of its own."""
    place = place.expanduser().absolute()
    paths = sorted(filter(_is_study, place.iterdir())) if place.is_dir() else [place]
    if not paths or not place.exists():
        raise InputError(
            f"There is no study at {place}. Set WHYSTARS_STUDIES to a study file or their folder."
        )
    found: dict[str, Listing] = {}
    problems = {}
    for path in paths:
        try:
            study = load_study(path)
            _check_schedule(study, path)
            if study.name in found:
                raise InputError(f"{path} has the same name as {found[study.name].path}. Rename one study.")
            if other := found.get(study.name + AUDIT) or found.get(study.name.removesuffix(AUDIT)):
                raise InputError(f"Of {path} and {other.path}, one is named as the other's audit. Rename it.")
            aspects = tuple(aspect.name for aspect in study.aspects)
            found[study.name] = Listing(path, study.name, study.schedule, aspects=aspects)
        except InputError as error:
            problems[path] = str(error)
    for path, problem in problems.items():
        stem = re.sub(r"[^\w-]+", "-", path.stem)[:100]
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(each for each in names if not {each, each.removesuffix(AUDIT)} & found.keys())
        # It keeps the default schedule: a study that fails every night is noticed, and one that stops is not.
        found[name] = Listing(path, name, Study.model_fields["schedule"].default, problem)
    return list(found.values())


def _is_study(path: Path) -> bool:
    """A YAML file, unless it is hidden or holds only a list of aspects for a study to refer to."""
    if path.suffix.lower() not in (".yaml", ".yml") or path.name.startswith(".") or not path.is_file():
        return False
    try:
        return TOP_LEVEL_KEY.findall(path.read_bytes()) != [b"aspects"]
    except OSError:
        return True


def _check_schedule(study: Study, path: Path) -> None:
    if study.schedule is None:
        return
    try:
        CronTriggerTimetable(study.schedule, timezone="UTC").validate()
    except AirflowTimetableInvalid:
        raise InputError(
            f"{path}: the schedule '{study.schedule}' is not a cron expression. "
            'Write one such as "0 2 * * *", or null to run only when triggered.'
        ) from None
