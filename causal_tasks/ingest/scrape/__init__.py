"""Reviews from the web. Each crawl runs in a process of its own, since Twisted's reactor starts only once."""

from causal_tasks.ingest.scrape.faults import SiteUnavailable
from causal_tasks.ingest.scrape.launch import Crawl, crawl

__all__ = ["Crawl", "SiteUnavailable", "crawl"]
