"""Start a crawl in a child process, and take its result. All that passes between them goes by pipe."""

from __future__ import annotations

import json
import subprocess
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.faults import SiteUnavailable
from causal_tasks.ingest.scrape.page import ROLES
from causal_tasks.study.web_sources import WebSource

if TYPE_CHECKING:
    import pandas as pd

GRACE_SECONDS = 60


@dataclass(frozen=True)
class Crawl:
    """`frame` holds the reviews on the pages read tonight, as text. Store `state` only along with them."""

    frame: pd.DataFrame
    state: dict[str, Any]
    report: dict[str, Any]


def crawl(source: WebSource, state: dict[str, Any] | None, secret: bytes, fields: tuple[str, ...]) -> Crawl:
    """Fetch what is new since `state`, or under `replace` everything. A broken crawl raises.

    `state` may come from other settings of the source: what they make stale is dropped here.
    """
    # The child imports this module too, and starts faster without pandas.
    import pandas as pd

    extra = [name for name in fields if name not in ROLES]
    job = {"source": source.model_dump(mode="json"), "state": state, "secret": secret.hex(), "fields": extra}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            input=json.dumps(job).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A library's warning may quote a page or a credential.
            timeout=60 * source.max_minutes + source.timeout_seconds + GRACE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise SiteUnavailable(f"{source.name}: the crawl hung past `max_minutes`. Try again.") from None
    if child.returncode:
        raise SiteUnavailable(
            f"{source.name}: the crawler died with status {child.returncode}. Check that Scrapy is "
            "installed and that there is memory to spare, and try again."
        )
    result = json.loads(child.stdout)
    if "error" in result:
        raise (SiteUnavailable if result["passing"] else InputError)(result["error"])
    frame = pd.DataFrame(result["rows"], columns=[*ROLES, *extra], dtype="str")
    return Crawl(frame, result["state"], result["report"])
