"""One read of a study's sources: files, crawls or a frame, as rows with standard columns."""

from __future__ import annotations

import hashlib
import logging
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import pandas as pd
import xxhash

from causal_tasks.bundle import PACKAGE, query
from causal_tasks.errors import InputError
from causal_tasks.ingest.limits import MAX_FILE_BYTES
from causal_tasks.ingest.rows import Rows, source_rows
from causal_tasks.ingest.tables import Table, find_files, local_file, numbered, scan_table
from causal_tasks.stages.snapshots import study_key
from causal_tasks.store import Store, document
from causal_tasks.study import Study
from causal_tasks.study.sources import Columns, Mode, Source

if TYPE_CHECKING:
    from causal_tasks.study.web_sources import WebSource

log = logging.getLogger(__name__)

FRAME = "the frame"
CRAWLED = Columns(**{role: role for role in Columns.model_fields})


@dataclass
class Read:
    """`sources` holds, by name, each one's `mode`, `scale`, `files` and the `key` its reviews carry."""

    rows: list[Rows] = field(default_factory=list)
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    crawls: list[dict[str, Any]] = field(default_factory=list)
    states: dict[str, Any] = field(default_factory=dict)


def read_sources(study: Study, store: Store, frame: pd.DataFrame | None, last: dict[str, Any]) -> Read:
    """`last` is the manifest to build on, if any: it pins scales, and says where crawls left off."""
    if frame is not None and frame.empty:
        raise InputError("The frame is empty. Give it a row for each review.")
    if frame is None and not study.sources:
        raise InputError(f"'{study.name}' has no sources. Add `sources: [{{file: reviews.csv}}]`.")
    sources = _by_name(study.sources if frame is None else study.sources[:1] or (Source(file=FRAME),))
    known = _recognised(sources, last.get("sources", {}))
    fields, secret, read = tuple(sorted(study.fields)), _secret(store, study), Read()
    for name, source in sources.items():
        tables: Iterable[tuple[str, Table]]
        mode: Mode | None
        files: list[str] = []
        columns = study.columns
        if frame is not None:
            mode, tables = "replace", [(FRAME, Table(numbered(frame)))]
        elif isinstance(source, Source):
            mode, files = source.mode, find_files(source.file)
            tables = _tables(files, source)
        else:
            crawled = _crawl(source, last.get("states", {}), secret, fields, read)
            mode, tables, columns = "append", [(name, Table(numbered(crawled)))], CRAWLED
        key, pinned = known[name]["key"], known[name].get("scale")
        settings = Source(file=name, name=key, mode=mode, scale=source.scale, date_format=source.date_format)
        rows = source_rows(tables, settings, columns, fields, secret, pinned and tuple(pinned))
        read.rows.append(rows)
        names = [PurePath(file).name for file in files]
        read.sources[name] = {"key": key, "mode": mode, "scale": rows.scale, "files": names}
    return read


def _tables(files: list[str], source: Source) -> Iterable[tuple[str, Table]]:
    return ((file, scan_table(file, source.encoding, source.sheet)) for file in files)


def _crawl(
    source: WebSource, states: dict[str, Any], secret: bytes, fields: tuple[str, ...], read: Read
) -> pd.DataFrame:
    """A state holds for one source's settings and fields. With others, every page is read again."""
    from causal_tasks.ingest.scrape import crawl

    settings = hashlib.sha256(f"{source.model_dump_json()}{fields}".encode()).hexdigest()
    done = crawl(source, states.get(settings), secret, fields)
    read.states[settings] = done.state
    read.crawls.append(done.report)
    log.log(logging.INFO if done.report["complete"] else logging.WARNING, "%s", done.report["sentence"])
    return done.frame


def _by_name(sources: Iterable[Source | WebSource]) -> dict[str, Source | WebSource]:
    named: dict[str, Source | WebSource] = {}
    for source in sources:
        named[_unused(source.name, list(named))] = source
    return named


def _recognised(
    names: dict[str, Source | WebSource], before: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """What the last snapshot knew of each source. A file that takes another's place continues it."""
    new, gone = [name for name in names if name not in before], [name for name in before if name not in names]
    if len(new) == len(gone) == 1 and isinstance(names[new[0]], Source) and before[gone[0]]["files"]:
        return before | {new[0]: before[gone[0]]}
    keys = [each["key"] for each in before.values()]
    return before | {name: {"key": _unused(name, keys)} for name in new}


def _unused(name: str, taken: list[str]) -> str:
    return name if name not in taken else _unused(f"{name}+", taken)


def _secret(store: Store, study: Study) -> bytes:
    """The random key under which reviewers are hashed, made at the first read."""
    key = study_key(study, "author-key.json")
    if not store.exists(key):
        store.create(key, document({"key": secrets.token_hex(32)}))
    return bytes.fromhex(store.read_json(key)["key"])


def fingerprint(study: Study) -> str | None:
    """Of all that a read of files depends on: their bytes, the settings and the code. A site has none."""
    sources = [source for source in study.sources if isinstance(source, Source)]
    if not sources or len(sources) < len(study.sources):
        return None
    settings = [source.model_dump(exclude={"file"}) for source in sources]
    total = hashlib.sha256(f"{settings}{study.columns!r}{sorted(study.fields)}{query('merge')}".encode())
    for path in sorted((PACKAGE / "ingest").rglob("*.py")):
        total.update(path.read_bytes())
    for source in sources:
        for name in find_files(source.file):
            try:
                if (path := local_file(name)).stat().st_size > MAX_FILE_BYTES:
                    return None  # The reader refuses it, and sooner than it could be hashed.
                with path.open("rb") as file:
                    total.update(hashlib.file_digest(file, xxhash.xxh3_128).digest())
            except OSError as error:
                raise InputError(f"Cannot read {name}: {error.strerror}. Check its permissions.") from None
        total.update(b"\0")
    return total.hexdigest()
