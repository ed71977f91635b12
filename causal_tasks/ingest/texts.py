"""A review's text, from its title and the parts of its body."""

import html
import re
import unicodedata

import pandas as pd

from causal_tasks.ingest.values import strings

ROWS_AT_ONCE = 20_000
_BREAK = re.compile(r"</?(?:br|p|div|li) ?/?>", re.IGNORECASE)
_INLINE = re.compile(r"</?(?:b|i|u|em|strong|span|a|ul|ol)(?: [\w-]+=[^<>]*)?>", re.IGNORECASE)
# With the semicolon only: `html.unescape` alone would turn "cut&copy" into "cut©".
_ENTITY = re.compile(r"&#?\w{1,32};")
_LINE_END = re.compile(r"(?:\r\n?|\n)\s*")


def review_texts(title: pd.Series, bodies: list[pd.Series]) -> pd.Series:
    """The title, unless the body starts with it, and then each body, a line apart. "" where all are blank."""
    chunks = []
    for start in range(0, max(len(title), 1), ROWS_AT_ONCE):
        parts = [strings(part.iloc[start : start + ROWS_AT_ONCE]).fillna("") for part in (title, *bodies)]
        joined = map(_join, *(part.tolist() for part in parts))
        chunks.append(pd.Series(list(joined), index=parts[0].index, dtype="str"))
    return pd.concat(chunks)


def _join(title: str, *bodies: str) -> str:
    title, body = _clean(title), "\n".join(filter(None, map(_clean, bodies)))
    return body if body.startswith(title) else f"{title}\n{body}".rstrip()


def _clean(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "<" in text:
        text = _INLINE.sub("", _BREAK.sub("\n", text))
    if "\n" in text or "\r" in text:
        text = _LINE_END.sub("\n", text)
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\0", "").strip()
