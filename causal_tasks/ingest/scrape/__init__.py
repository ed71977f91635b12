"""Reviews from the web. Start reading at `crawler.crawl`."""

from causal_tasks.ingest.scrape.crawler import Crawl, crawl
from causal_tasks.ingest.scrape.faults import SiteUnavailable

__all__ = ["Crawl", "SiteUnavailable", "crawl"]
