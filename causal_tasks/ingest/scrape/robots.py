"""What a site's robots.txt asks of this crawler, by RFC 9309."""

import re

from protego import Protego

AGENT = "whystars"
MAX_ROBOTS_BYTES = 512_000
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+(\*(?![\w-])|[\w-]*)", re.I)


def read_robots(body: bytes) -> Protego:
    lines = body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace").splitlines()
    return Protego.parse("\n".join(map(_by_whole_token, lines)))


def _by_whole_token(line: str) -> str:
    """Protego would take a group for `why` as ours, and one for `whystars/1.0` as another's."""
    if not (named := _AGENT_LINE.match(line)):
        return line
    return f"User-agent: {named[1] if named[1].lower() in (AGENT, '*') else 'another'}"
