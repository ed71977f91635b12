"""What a crawl remembers for the next one, in a form that is safe to store.

Links to later pages repeat any token in the source's addresses. They are encrypted under a key made from
those addresses, which are stored nowhere, so only someone who has the token can read them.
"""

import base64
import hmac
import json
import zlib
from collections.abc import Sequence
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from causal_tasks.study.web_sources import KINDS, WebSource

VERSION = 2
_READING = {*KINDS, "select", "paging", "scale", "date_format"}


class Memory:
    """The key depends on the settings that shape a page's rows, so changing one rereads every page."""

    def __init__(self, source: WebSource, fields: Sequence[str], secret: bytes) -> None:
        reading = json.dumps([VERSION, source.model_dump(include=_READING), sorted(fields)])
        self._cipher = Fernet(base64.urlsafe_b64encode(hmac.digest(secret, reading.encode(), "sha256")))

    def encrypt(self, remembered: dict[str, Any]) -> str:
        return self._cipher.encrypt(zlib.compress(json.dumps(remembered).encode())).decode()

    def decrypt(self, sealed: str) -> dict[str, Any]:
        try:
            return dict(json.loads(zlib.decompress(self._cipher.decrypt(sealed))))
        except InvalidToken:
            return {}
