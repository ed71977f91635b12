"""Pages a second from the local site, with the rate limit lifted. The site shares the crawler's process."""

import argparse
import os
from functools import partial

from benchmarks.common import timed
from causal_tasks.ingest.scrape import crawl
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.simulate.site import Site, serving, site_rows
from causal_tasks.simulate.site_pages import MARKUPS, SELECTORS
from causal_tasks.study.web_sources import WebSource

PAGE_SIZE = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000, help=f"of {PAGE_SIZE} reviews each")
    pages = parser.parse_args().pages
    rows = site_rows(simulate_schools(pages, reviews_per_school=PAGE_SIZE).reviews)
    print("| Markup | Pages | Reviews | Wall s | CPU s, site and crawler | Pages a second |")
    print("| --- " * 6 + "|")
    with serving(Site(rows, page_size=PAGE_SIZE)) as site:
        for markup in MARKUPS:
            source = WebSource.model_validate(
                {
                    "api" if markup == "api" else "pages": f"{site.url}/{markup}",
                    "select": SELECTORS if markup == "css" else {},
                    "rate": None,
                    "max_pages": pages,
                }
            )
            before = sum(os.times()[:2])
            found, seconds = timed(partial(crawl, source, None, b"key", ()))
            read, cpu = found.report["pages"], sum(os.times()[:2]) - before
            got = len(found.frame)
            print(f"| {markup} | {read} | {got} | {seconds:.1f} | {cpu:.1f} | {read / seconds:.0f} |")


if __name__ == "__main__":
    main()
