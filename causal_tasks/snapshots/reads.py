"""One read of a study's sources: files, crawls or a frame, as rows with standard columns."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.reading import READING, Reading
from causal_tasks.ingest.rows import Rows, source_rows
from causal_tasks.ingest.scales import Scale, rescale
from causal_tasks.ingest.tables import Table, numbered, scan_table
from causal_tasks.ingest.values import only
from causal_tasks.snapshots.identities import author_key, erasures
from causal_tasks.snapshots.source_files import SourceFiles
from causal_tasks.store import Store
from causal_tasks.study import Study
from causal_tasks.study.sources import Columns, Mode, Source
from causal_tasks.study.web_sources import WebSource

log = logging.getLogger(__name__)

FRAME = "the frame"
CRAWLED = Columns(**{role: role for role in Columns.model_fields if role not in ("pros", "cons")})


@dataclass(frozen=True)
class SourceRead:
    """One source's rows. Tonight's are marked with `key`, and stored ones with any of `stored_as`.

    `last` is what the last snapshot recorded of the source.
    """

    key: str
    stored_as: list[str]
    mode: Mode | None
    files: list[str]
    crawled: bool
    rows: Rows
    last: dict[str, Any]

    @property
    def is_stored_otherwise(self) -> bool:
        """Whether its reviews have another key or other authors, neither of which shows in a digest."""
        last = _last_reading(self.last)
        same_authors = (
            not (last and last.layouts) or last.roles()["author"] == self.rows.reading.roles()["author"]
        )
        return "former" in self.last or not same_authors

    def record(self) -> dict[str, Any]:
        reading = READING.dump_python(self.rows.reading, mode="json")
        own = {"key": self.key, "mode": self.mode, "files": self.files, "crawled": self.crawled}
        return own | {"scale": self.rows.reading.scale, "reading": reading}


@dataclass
class Read:
    """Every source's usable rows are on the first one's scale. `erased` counts those that were kept out."""

    sources: dict[str, SourceRead] = field(default_factory=dict)
    crawls: list[dict[str, Any]] = field(default_factory=list)
    states: dict[str, Any] = field(default_factory=dict)
    erased: int = 0

    @property
    def scale(self) -> Scale:
        return next(iter(self.sources.values())).rows.reading.scale

    @property
    def quarantined(self) -> pd.DataFrame:
        return pd.concat([source.rows.quarantined for source in self.sources.values()], ignore_index=True)


def read_sources(
    study: Study, store: Store, frame: pd.DataFrame | None, files: SourceFiles, last: dict[str, Any]
) -> Read:
    """`last` is the manifest to build on, if any: it pins columns and scales, and has crawls' states."""
    if frame is not None and frame.empty:
        raise InputError("The frame is empty. Give it a row for each review.")
    if frame is None and not study.sources:
        raise InputError(f"'{study.name}' has no sources. Add `sources: [{{file: reviews.csv}}]`.")
    sources = _by_name(study.sources if frame is None else study.sources[:1] or (Source(file=FRAME),))
    known = _recognised(sources, last.get("sources", {}))
    fields, secret, read = tuple(sorted(study.fields)), author_key(store, study), Read()
    erased = erasures(store, study)
    for name, source in sources.items():
        tables: Iterable[tuple[str, Table]]
        mode: Mode | None
        key, names, crawled = known[name]["key"], [], frame is None and isinstance(source, WebSource)
        own = (
            source
            if isinstance(source, Source)
            else Source(file=name, scale=source.scale, date_format=source.date_format)
        )
        columns = study.columns.model_copy(update=own.columns.model_dump(exclude_none=True))
        if frame is not None:
            mode, tables = "replace", [(FRAME, Table(numbered(frame)))]
        elif isinstance(source, Source):
            mode, names = source.mode, files.names[source.file]
            tables = ((file, scan_table(file, own.encoding, own.sheet)) for file in names)
        else:
            states = last.get("states", {})
            states = states | {key: states.get(known[name].get("former", key))}
            mode, table = _crawl(source, key, states, secret, fields, read)
            tables, columns = [(name, table)], CRAWLED
        own = own.model_copy(update={"file": name, "name": key, "mode": mode, "columns": columns})
        rows = source_rows(tables, own, fields, secret, _last_reading(known[name]))
        usable, scale = rows.usable, read.scale if read.sources else rows.reading.scale
        usable = usable.assign(rating=rescale(usable["rating"], *rows.reading.scale, scale))
        unwanted, faulty = (
            erased.among(usable, secret),
            erased.among(rows.quarantined.fillna({"text": ""}).assign(date=None, rating=None), secret),
        )
        read.erased += int(unwanted.sum() + faulty.sum())
        rows = replace(rows, usable=only(usable, ~unwanted), quarantined=rows.quarantined[~faulty])
        stored_as = [key, known[name].get("former", key)]
        names = [PurePath(file).name for file in names]
        read.sources[name] = SourceRead(key, stored_as, mode, names, crawled, rows, known[name])
    return read


def _last_reading(known: dict[str, Any]) -> Reading | None:
    """The first release pinned only the scale."""
    return (
        READING.validate_python(known.get("reading", {"scale": known["scale"]})) if "scale" in known else None
    )


def _crawl(
    source: WebSource, key: str, states: dict[str, Any], secret: bytes, fields: tuple[str, ...], read: Read
) -> tuple[Mode, Table]:
    """Only a complete crawl shows what the site has deleted."""
    from causal_tasks.ingest.scrape import crawl

    # The first release kept the state under a hash of the settings.
    former = hashlib.sha256(f"{source.former_settings}{fields}".encode()).hexdigest()
    done = crawl(source, states.get(key) or states.get(former), secret, fields)
    read.states[key] = done.state
    read.crawls.append(done.report)
    log.log(logging.INFO if done.report["complete"] else logging.WARNING, "%s", done.report["sentence"])
    return source.mode if done.report["complete"] else "append", Table(numbered(done.frame))


def _by_name(sources: Iterable[Source | WebSource]) -> dict[str, Source | WebSource]:
    named: dict[str, Source | WebSource] = {}
    for source in sources:
        named[_unused(source.name, list(named))] = source
    return named


def _recognised(
    names: dict[str, Source | WebSource], before: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """What the last snapshot knew of each source. A file that takes another's place continues it."""
    before = dict(before)
    for name, source in names.items():
        if isinstance(source, WebSource) and name not in before:
            # A site that is given a name continues its reviews, under a key that can hold no token.
            formers = (each + name.removeprefix(source.name) for each in source.default_names)
            if former := next((each for each in formers if each in before and each not in names), None):
                before[name] = before[former] | {"key": name, "former": before.pop(former)["key"]}
    new, gone = [name for name in names if name not in before], [name for name in before if name not in names]
    for name, source in ((name, names[name]) for name in new):
        lost = [each for each in gone if "/~" in each and each.partition("/")[0] == name.partition("/")[0]]
        if lost and isinstance(source, WebSource) and name in source.default_names:
            raise InputError(
                f"The address of the source {lost[0]} seems to have changed, which would drop its reviews. "
                f"To keep them, give the source `name: {lost[0]}`. To drop them, give it any other name."
            )
    if len(new) == len(gone) == 1 and isinstance(names[new[0]], Source) and before[gone[0]]["files"]:
        return before | {new[0]: before[gone[0]]}
    keys = [each["key"] for each in before.values()]
    return before | {name: {"key": _unused(name, keys)} for name in new}


def _unused(name: str, taken: list[str]) -> str:
    return name if name not in taken else _unused(f"{name}+", taken)
