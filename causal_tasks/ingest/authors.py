"""A reviewer's name as a keyed hash."""

import hashlib
import re

# Stand-ins that many different people share.
_ANONYMOUS = re.compile(
    r"anonymous.*|anon|guest|unknown|\[?deleted\]?|a google user|(amazon|kindle|verified) customer",
    re.IGNORECASE,
)


def pseudonym(name: str | None, secret: bytes) -> str | None:
    if not name or _ANONYMOUS.fullmatch(name):
        return None
    return hashlib.blake2b(name.encode(), key=secret, digest_size=16).hexdigest()
