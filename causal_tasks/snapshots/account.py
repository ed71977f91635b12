"""What became of each row of a read, and how its columns were taken, for the person who ran it."""

from dataclasses import dataclass
from typing import Any

from causal_tasks.ingest.reading import READING
from causal_tasks.study.sources import Columns


@dataclass(frozen=True)
class Account:
    """read = accepted + duplicates + quarantined. Rows of a burst, which `held` lists, count as quarantined.

    `columns` and `ignored` are the first source's, and `scale` is the study's. `notes` say all of it in
    sentences, for every source.
    """

    read: int
    accepted: int
    duplicates: int
    quarantined: int
    columns: dict[str, Any]
    scale: list[float]
    ignored: list[str]
    held: list[dict[str, Any]]
    crawls: tuple[dict[str, Any], ...]
    notes: list[str]


def account_of(manifest: dict[str, Any]) -> Account:
    counts = {name: manifest[name] for name in ("accepted", "duplicates", "quarantined")}
    # The first release recorded no reading.
    sources = {name: source for name, source in manifest["sources"].items() if "reading" in source}
    readings = {name: READING.validate_python(source["reading"]) for name, source in sources.items()}
    first = next(iter(readings.values()), None)
    notes = [reading.describe(name, sources[name]["crawled"]) for name, reading in readings.items()]
    if len({reading.scale for reading in readings.values()}) > 1:
        notes.append(
            "All ratings are put on the first source's scale, {:g} to {:g}.".format(*manifest["scale"])
        )
    return Account(
        read=sum(counts.values()),
        **counts,
        columns=first.roles() if first else dict.fromkeys(Columns.model_fields),
        scale=list(manifest["scale"]),
        ignored=list(first.ignored()) if first else [],
        held=manifest.get("bursts", []),
        crawls=tuple(manifest["crawls"]),
        notes=notes + _left_out(manifest),
    )


def _left_out(manifest: dict[str, Any]) -> list[str]:
    notes = [manifest["fault"]] if manifest.get("fault") else []
    notes += [
        f"A burst of {burst['reviews']:,} near-identical reviews, rated about {burst['rating']:g}, is held "
        f"aside and counts in no figure. `whystars reviews STUDY --held` lists them. If they are real, put "
        f"`quality: {{release: [{burst['name']!r}]}}` in the study."
        for burst in manifest.get("bursts", [])
    ]
    if boilerplate := manifest.get("boilerplate"):
        notes.append(
            f"Sentences that the site adds to many reviews, and that are not analysed: {len(boilerplate)}."
        )
    if outdated := manifest.get("outdated"):
        notes.append(
            f"Rows that are older or cut-short versions of kept reviews, and were not used: {outdated:,}."
        )
    if erased := manifest.get("erased"):
        notes.append(f"Rows that were erased, and are kept out: {erased:,}.")
    return notes
