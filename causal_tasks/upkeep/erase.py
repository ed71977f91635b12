"""Erasing reviews from everything that a home holds, and from MLflow.

The old Parquet parts are deleted last. After a failure they still show what has to be erased, so running the
command again finishes the work.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.home.manifests import read_manifest, snapshot_ids, snapshot_of
from causal_tasks.home.parts import damage_in, part_path, write_part
from causal_tasks.home.paths import MLFLOW, Paths
from causal_tasks.ingest.authors import pseudonym
from causal_tasks.ingest.bursts import summarise
from causal_tasks.ingest.erasures import MIN_OWN_CHARACTERS, Erasures, traces
from causal_tasks.ingest.merge import digest_of
from causal_tasks.ingest.rereading import with_todays_rules
from causal_tasks.snapshots.account import account_of
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.snapshots.identities import author_key, erasures, record_erasure
from causal_tasks.snapshots.reviews import load_held, part_paths, stored_reviews
from causal_tasks.store import Store, document
from causal_tasks.study import Study
from causal_tasks.study.addresses import storable
from causal_tasks.tracking import erase_runs
from causal_tasks.upkeep.forget import forget_work

_FOLDERS = ("reviews", "held", "quarantine")
_SEEN = ["review_id", "identity", "id", "entity", "author", "date", "rating", "text", "reading"]
_SIGNED = ["entity", "author", "date"]


@dataclass(frozen=True)
class Erased:
    """How many `reviews` went, from which `snapshots`, and how many MLflow `runs` lost their files."""

    reviews: int
    snapshots: list[str]
    runs: int


def erase(study: Study, store: Store, ids: Sequence[str] = (), authors: Sequence[str] = ()) -> Erased:
    find_snapshot(store, study)
    secret, before, paths = author_key(store, study), erasures(store, study), Paths(study.name)
    manifests = [read_manifest(store, study, id) for id in snapshot_ids(store, study)]
    names = [key.removeprefix(paths.root) for folder in _FOLDERS for key in store.keys(paths.part(folder))]
    # A damaged part may hold the review, so it is deleted. If the latest snapshot has one, this raises.
    part_paths(store, study, manifests[-1])
    listed = {name for each in manifests for name in _files_of(each)}
    damaged = {name for name in {*names, *listed} if damage_in(store, study, [name])}
    names = [name for name in names if name not in damaged]
    whole = [each for each in manifests if not damaged & {*each["parts"]}]
    rows = pd.concat([_seen(store, study, name) for name in names], ignore_index=True)
    # A site's id that is an address is stored under an alias.
    forms = [{id, storable(id)} for id in ids]
    ids = sorted(set[str]().union(*forms))
    hashes = {name: _spellings(name, secret) for name in authors}
    _require_known(rows, before, forms, hashes, manifests[-1])

    asked = Erasures(list(ids), [each for own in hashes.values() for each in own])
    named = rows[rows["review_id"].isin(ids) | rows["author"].isin(asked.authors)]
    named = named[named["stored"].notna()].drop_duplicates(["review_id", "text"])
    versions, shared = _same_day(store, study, whole, rows, named)
    visits = {trace.visit for trace in traces(shared, secret)}
    own = [replace(each, visit="") if each.visit in visits else each for each in traces(named, secret)]
    erased = replace(asked, traces=own)
    found = rows["review_id"].isin([*ids, *versions["review_id"]]) | _other_forms(rows, erased, secret)
    found = rows[found | rows["identity"].isin(rows["identity"][found].dropna())]
    new = [trace for trace, id in zip(erased.traces, named["review_id"], strict=True) if id not in before.ids]
    record_erasure(store, study, replace(erased, traces=new))

    rewritten = {name: _without(store, study, name, found, bool(authors)) for name in names}
    rewritten = {name: new_name for name, new_name in rewritten.items() if new_name != name}
    for manifest in manifests:
        _repoint(store, study, manifest, rewritten, damaged)
    first = min(
        (_id_of(name) for name in {*found["part"], *damaged} if name.startswith("reviews/")), default=None
    )
    affected, runs = {each["id"]: each["digest"] for each in manifests if first and each["id"] >= first}, 0
    if affected:
        forget_work(study, store, pd.concat([found["text"], found["stored"]]).dropna())
        runs = erase_runs(study.name, affected, store.url(paths.root), store.local(MLFLOW))
    store.delete([paths.part(name) for name in {*rewritten, *damaged} - {*rewritten.values()}])
    return Erased(_count(found), list(affected), runs)


def _files_of(manifest: dict[str, Any]) -> list[str]:
    return [*manifest["parts"], *filter(None, map(manifest.get, _FOLDERS[1:]))]


def _seen(store: Store, study: Study, name: str) -> pd.DataFrame:
    """A part's rows as today's rules would read them, with their `stored` text, `part` and `place`."""
    part = pd.read_parquet(part_path(store, study, name))
    if "review_id" in part:
        part["id"] = part["review_id"].where(part["has_id"].eq(True))
    else:  # A quarantined row's date and rating are as they were written.
        part = part.assign(review_id=part["id"], date=pd.NaT, rating=float("nan"))
    rows = part.reindex(columns=_SEEN).astype(dict.fromkeys(("text", "reading", "author", "identity"), "str"))
    for role in ("review_id", "id", "entity"):  # The first release stored a site's addresses as they were.
        old = rows[role][rows["reading"].isna()].map(storable, na_action="ignore")
        rows[role] = rows[role].astype("str").mask(rows["reading"].isna(), old)
    rows = with_todays_rules(rows.assign(stored=rows["text"], text=rows["text"].fillna("")))
    return rows.assign(part=name, place=rows.index, date=rows["date"].astype("datetime64[s]"))


def _spellings(name: str, secret: bytes) -> list[str]:
    """Names were hashed exactly as they were written, so the usual capitalisations are all tried."""
    name = name.strip()
    forms = {name, name.lower(), name.upper(), name.title()}
    return sorted(filter(None, (pseudonym(form, secret) for form in forms)))


def _require_known(
    rows: pd.DataFrame,
    before: Erasures,
    ids: list[set[str]],
    authors: dict[str, list[str]],
    latest: dict[str, Any],
) -> None:
    """Refuse an id or an author that matches nothing, so that a typing error does not look like success."""
    if unknown := [min(own) for own in ids if not (own & {*before.ids} or rows["review_id"].isin(own).any())]:
        raise InputError(
            f"No review has the id '{unknown[0]}', so nothing was erased. "
            "`whystars reviews STUDY --containing WORDS` finds a review's id."
        )
    if not all(rows["author"].isin(own).any() or {*own} & {*before.authors} for own in authors.values()):
        column = account_of(latest).columns["author"]
        known = f"Give it as it stands in the column {column!r}" if column else "Give it as the source has it"
        raise InputError(
            f"No review is by that author, so nothing was erased. {known}, or erase by --review."
        )


def _other_forms(rows: pd.DataFrame, erased: Erasures, secret: bytes) -> pd.Series:
    """The rows that are an erased review under another id. A short text is too common to identify one."""
    own = [
        trace if trace.length >= MIN_OWN_CHARACTERS else replace(trace, words="") for trace in erased.traces
    ]
    return replace(erased, traces=own).among(rows, secret)


def _same_day(
    store: Store, study: Study, manifests: list[dict[str, Any]], rows: pd.DataFrame, erased: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The other rows with an erased review's entity, author and date: its versions, and then other reviews.

    Another review has an id of its own, or once stood beside the erased one in a snapshot.
    """
    others = rows.merge(erased[_SIGNED].dropna(subset=_SIGNED[1:]).drop_duplicates(), on=_SIGNED)
    others = others[~others["review_id"].isin(erased["review_id"])]
    apart = others["id"].notna()
    for manifest in manifests if len(others) else ():
        held = stored_reviews(store, study, manifest, ["review_id"])["review_id"]
        apart |= others["review_id"].isin(held) & held.isin(erased["review_id"]).any()
    return others[~apart], others[apart]


def _without(store: Store, study: Study, name: str, found: pd.DataFrame, by_author: bool) -> str:
    """Write the part again without its erased rows, and return the new name, or the old if it had none."""
    places, folder = found["place"][found["part"] == name], name.partition("/")[0]
    if places.empty and not (by_author and folder == "quarantine"):
        return name
    part = pd.read_parquet(part_path(store, study, name)).drop(places)
    if "author" not in part:  # The first release's quarantine does not say whose its texts are.
        part["text"] = pd.Series(None, part.index, "str")
    elif places.empty:
        return name
    return write_part(store, study, folder, _id_of(name), part)


def _repoint(
    store: Store, study: Study, manifest: dict[str, Any], rewritten: dict[str, str], damaged: set[str]
) -> None:
    parts = [rewritten.get(name, name) for name in manifest["parts"]]
    new = (
        manifest
        | {"parts": parts}
        | {role: rewritten[manifest[role]] for role in _FOLDERS[1:] if manifest.get(role) in rewritten}
    )
    scale = snapshot_of(manifest).scale
    if parts != manifest["parts"] and not damaged & {*parts}:
        versions = stored_reviews(store, study, new, ["version"])["version"]
        new |= {"digest": digest_of(versions, scale), "reviews": len(versions)}
    if new.get("held") not in damaged and (held := load_held(store, study, new)) is not None:
        new |= {
            "held_digest": digest_of(held["version"], scale),
            "bursts": list(map(asdict, summarise(held))),
        }
    if new != manifest:
        store.write(Paths(study.name).manifest(manifest["id"]), document(new))


def _id_of(part: str) -> str:
    return PurePosixPath(part).name.partition("-")[0]


def _count(found: pd.DataFrame) -> int:
    """A review may be stored on several nights, and in several forms."""
    stored = found.dropna(subset="stored")
    own = stored["id"].fillna(stored["entity"].fillna("") + stored["text"].str[:MIN_OWN_CHARACTERS])
    return int(own.nunique())
