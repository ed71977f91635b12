import json
from datetime import date, timedelta

import pytest

from causal_tasks.ingest.scrape import crawl
from causal_tasks.simulate.site import Reply, Site, serving
from causal_tasks.study.web_sources import WebSource

FIRST_DAY = date(2024, 1, 1)


@pytest.fixture
def site():
    """One review a day, of which fifty are out, on five pages."""
    rows = [
        {
            "review_id": f"r{n}",
            "entity": "Inn",
            "date": str(FIRST_DAY + timedelta(n)),
            "rating": 1 + n % 5,
            "text": f"Stay {n}.",
            "author": f"Reviewer {n}",
        }
        for n in range(80, 0, -1)
    ]
    with serving(Site(rows, today=FIRST_DAY + timedelta(50), page_size=10)) as running:
        yield running


@pytest.fixture
def night(site):
    """One crawl of the site, after the crawl `before`."""

    def run(before=None, path="/json-ld", kind="pages", **settings):
        source = WebSource(**{kind: site.url + path, "rate": None, "retries": 0, "reread_days": 0} | settings)
        site.requests.clear()
        return crawl(source, before and before.state, b"key", ())

    return run


@pytest.fixture
def publish(site):
    """Serve reviews of the Inn in JSON-LD, each dated the first day and rated 4 unless it says otherwise."""

    def serve(path, reviews, link=None, **headers):
        usual = {
            "@type": "Review",
            "itemReviewed": {"name": "Inn"},
            "datePublished": str(FIRST_DAY),
            "reviewRating": {"ratingValue": 4, "bestRating": 5},
        }
        body = f'<script type="application/ld+json">{json.dumps([usual | each for each in reviews])}</script>'
        site.fixed[path] = Reply(
            200, (body + (f'<a href="{link}">Next</a>' if link else "")).encode(), headers
        )

    return serve


@pytest.fixture
def sitemap(site):
    def serve(path, paths, root="urlset", entry="url", pack=bytes):
        entries = "".join(f"<{entry}><loc>{site.url}{each}</loc></{entry}>" for each in paths)
        xml = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
        site.fixed[path] = Reply(body=pack(xml.encode()))

    return serve
