"""`whystars snapshots`: what each night held, and what the gate made of it."""

from argparse import Namespace

import pandas as pd

from causal_tasks.commands.arguments import Printed
from causal_tasks.home.manifests import read_manifest, snapshot_ids, snapshot_of
from causal_tasks.snapshots.gate import gate_status

COUNTS = ("accepted", "duplicates", "quarantined")


def snapshots(given: Namespace) -> Printed:
    study, store = given.study, given.store
    listed, lines = [], []
    for id in snapshot_ids(store, study):
        manifest = read_manifest(store, study, id)
        counts = {name: manifest[name] for name in COUNTS}
        row = {name: manifest[name] for name in ("id", "ingested_at", "reviews")}
        row |= {"read": sum(counts.values()), **counts}
        gate = gate_status(study, store, snapshot_of(manifest))
        listed.append(row | {"gate": gate, "digest": manifest["digest"], "crawls": manifest["crawls"]})
        short = not all(crawl["complete"] for crawl in manifest["crawls"])
        lines.append(row | {"gate": (gate or "not run") + (", short crawl" if short else "")})
    none = f"'{study.name}' has no snapshot in {store.url()}. Run `whystars ingest` first."
    text = pd.DataFrame(lines).to_string(index=False) if lines else none
    return {"study": study.name, "snapshots": listed}, text
