"""Which columns of a table are safe to adjust for."""

import re

import pandas as pd

from causal_tasks.ingest.names import is_known, plain
from causal_tasks.ingest.roles import mapped
from causal_tasks.ingest.values import typed
from causal_tasks.study.sources import Columns

NOT_TRAITS = re.compile(
    r"rating|score|stars|vote|helpful|thumb|useful|funny|sentiment|recommend|reply|response|review|author"
    r"|user|name$|url|link|mail"
)
VERDICTS = {"positive", "negative", "pos", "neg", "good", "bad", "poor", "excellent"}
MAX_LEVELS = 500
CONSTANT_SHARE = 0.95


def propose_covariates(frame: pd.DataFrame, columns: Columns) -> list[str]:
    """Categories that describe the entity: each is constant within an entity and shared by several.

    Whatever varies between one entity's reviews may be the reviewer's verdict, and adjusting for a verdict
    hides the effect. Without an entity the two cannot be told apart, so nothing is proposed.
    """
    if not columns.entity:
        return []
    names = frame.columns[~frame.columns.duplicated(keep=False)].difference(mapped(columns), sort=False)
    return [name for name in names if _may_be_trait(name) and _is_trait(frame[name], frame[columns.entity])]


def _may_be_trait(name: str) -> bool:
    is_id = re.search(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$", name)
    return not (is_id or NOT_TRAITS.search(plain(name)) or is_known("author", name))


def _is_trait(cells: pd.Series, entities: pd.Series) -> bool:
    values = typed(cells)
    if values.dtype == "float64" or values.notna().mean() < 0.5 or values.str.lower().isin(VERDICTS).any():
        return False
    within = values.groupby(entities).agg(["nunique", "count"]).query("count > 1")["nunique"]
    shared = 2 <= values.nunique() <= min(MAX_LEVELS, entities.nunique() / 2)
    return bool(shared and (within == 1).mean() >= CONSTANT_SHARE)
