"""A review's text, from its title and the parts of its body."""

import html
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa

from causal_tasks.ingest.values import strings

ROWS_AT_ONCE = 20_000
_BREAK = re.compile(r"</?(?:br|p|div|li) ?/?>", re.IGNORECASE)
_INLINE = re.compile(r"</?(?:b|i|u|em|strong|span|a|ul|ol)(?: [\w-]+=[^<>]*)?>", re.IGNORECASE)
# With the semicolon only: `html.unescape` alone would turn "cut&copy" into "cut©".
_ENTITY = re.compile(r"&#?\w{1,32};")
_LINE_END = re.compile(r"(?:\r\n?|\n)\s*")
# Nothing in `_clean` changes stripped text of printable ASCII with no & or <, and most text is that.
_NOT_PLAIN = "[^ -%'-;=-~]"


def review_texts(title: pd.Series, bodies: list[pd.Series]) -> pd.Series:
    """The title, unless the body starts with it, and then each body, a line apart. "" where all are blank."""
    starts = range(0, max(len(title), 1), ROWS_AT_ONCE)
    chunks = ([part.iloc[start : start + ROWS_AT_ONCE] for part in (title, *bodies)] for start in starts)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pd.concat(pool.map(_texts, chunks))


def _texts(parts: list[pd.Series]) -> pd.Series:
    title, *bodies = map(_cleaned, parts)
    if len(bodies) == 1 and (title == "").all():
        return bodies[0]
    joined = map(_join, *(part.tolist() for part in (title, *bodies)))
    return pd.Series(list(joined), index=title.index, dtype="str")


def _join(title: str, *bodies: str) -> str:
    body = "\n".join(filter(None, bodies))
    return body if body.startswith(title) else f"{title}\n{body}".rstrip()


def _cleaned(cells: pd.Series) -> pd.Series:
    text = strings(cells).fillna("")
    doubtful = text.str.contains(_NOT_PLAIN).to_numpy()
    text[doubtful] = [_clean(each) for each in text[doubtful].tolist()]
    return text


def _clean(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "<" in text:
        text = _INLINE.sub("", _BREAK.sub("\n", text))
    if "\n" in text or "\r" in text:
        text = _LINE_END.sub("\n", text)
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\0", "").strip()
