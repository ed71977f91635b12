"""The ways in which a crawl stops early."""

from causal_tasks.errors import InputError
from causal_tasks.study.addresses import shown


class SiteUnavailable(InputError, ConnectionError):
    """A fault that may have passed by the next try."""


class Missing(InputError):
    """The site says that there is no such page."""


class OutOfBounds(InputError):
    """The page is forbidden by robots.txt, or is on a host that the study does not name."""


class Capped(Exception):
    """The crawl has used up its pages or its time. The argument is the setting's name."""


def too_large(url: str, limit: int) -> InputError:
    return InputError(f"{shown(url)} is over {limit:,} bytes, sent or unpacked. Ask the site to split it.")
