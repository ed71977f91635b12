"""The crawler's process: a job comes in on standard input, and its result leaves on standard output."""

import json
import sys
import traceback
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.fetch import Fetcher, scrapy_settings
from causal_tasks.ingest.scrape.night import crawl_source
from causal_tasks.study.web_sources import WebSource


def main() -> None:
    job = json.load(sys.stdin.buffer)
    source = WebSource.model_validate(job["source"])
    results: list[dict[str, Any]] = []

    class Reviews(Spider):
        name = "whystars"

        async def start(self) -> AsyncIterator[Any]:
            """Where a listing stops depends on its pages so far, so they are awaited and not scheduled."""
            try:
                secret = bytes.fromhex(job["secret"])
                fetcher = Fetcher(source, self.crawler.engine.download_async)
                results.append(await crawl_source(source, job["state"], job["fields"], fetcher, secret))
            except Exception as error:
                results.append({"error": _message(error), "passing": isinstance(error, ConnectionError)})
            return
            yield

    process = AsyncCrawlerProcess(scrapy_settings(source), install_root_handler=False)
    process.crawl(Reviews)
    process.start(install_signal_handlers=False)
    sys.stdout.write(json.dumps(results[0]))


def _message(error: Exception) -> str:
    """Only our own words are passed on: another error's text may quote a name or a credential."""
    if isinstance(error, InputError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(place.filename).name}, line {place.lineno}"
    return f"The crawler failed with {type(error).__name__} ({where}). Please report this."


if __name__ == "__main__":
    main()
