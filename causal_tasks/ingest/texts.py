"""A review's text, from its title and the parts of its body."""

import html
import re
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import ftfy
import pandas as pd
import pyarrow as pa

from causal_tasks.ingest.own_words import MAY_HOLD_OTHERS, own_words
from causal_tasks.ingest.values import strings
from causal_tasks.text.contacts import mask_contacts

ROWS_AT_ONCE = 20_000
PROS, CONS, NEITHER = "+", "-", "."
_BREAK = re.compile(r"</?(?:br|p|div|li) ?/?>", re.IGNORECASE)
_INLINE = re.compile(r"</?(?:b|i|u|em|strong|span|a|ul|ol)(?: [\w-]+=[^<>]*)?>", re.IGNORECASE)
# With the semicolon only: `html.unescape` alone would turn "cut&copy" into "cut©".
_ENTITY = re.compile(r"&#?\w{1,32};")
_LINE_END = re.compile(r"(?:\r\n?|\n)\s*")
# Nothing in `_clean` changes stripped text of printable ASCII with no & or <, and most text is that.
_NOT_PLAIN = "[^ -%'-;=-~]"
# UTF-8 that some program took for another encoding, as in "cafÃ©" and "itâ€™s".
_GARBLED = r"[Â-ßâðĀ-ž√‚][^\x00-\x7f]|[РС][^\x00-\x7fА-яё]"
_ELLIPSIS = re.compile(r"^(?:\.\.\.|…) ?| ?(?:\.\.\.|…)$")


def review_texts(title: pd.Series, bodies: list[pd.Series], sides: str = "") -> pd.DataFrame:
    """Each `text`: the title, unless the body repeats it, and then each body, a line apart; or "".

    `sides` marks each body as PROS, CONS or NEITHER. With any, `sides` has that mark for each line of text.
    """
    starts = range(0, max(len(title), 1), ROWS_AT_ONCE)
    chunks = ([part.iloc[start : start + ROWS_AT_ONCE] for part in (title, *bodies)] for start in starts)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pd.concat(pool.map(lambda parts: _texts(parts, sides), chunks))


def _texts(parts: list[pd.Series], sides: str) -> pd.DataFrame:
    title, *bodies = map(_cleaned, parts)
    texts, marks = bodies[0], None
    if len(bodies) > 1 or (title != "").any():
        joined = map(_join, *(part.tolist() for part in (title, *bodies)))
        texts = pd.Series(list(joined), index=title.index, dtype="str")
    if sides.strip(NEITHER):
        rows = zip(texts.tolist(), *(body.tolist() for body in bodies), strict=True)
        marks = [_marks(text, own, sides) for text, *own in rows]
    return pd.DataFrame({"text": mask_contacts(texts), "sides": pd.Series(marks, title.index, "str")})


def _join(title: str, *bodies: str) -> str:
    body = "\n".join(filter(None, bodies))
    # Shops make a title by cutting a piece out of the body.
    is_piece = ("..." in title or "…" in title) and _folded(_ELLIPSIS.sub("", title)) in _folded(body)
    # "No" is not repeated by "Nothing was wrong". A long title may have been cut within a word.
    repeats = body.startswith(title) and (" " in title or not body[len(title) :][:1].isalpha())
    return body if is_piece or not title or repeats else f"{title}\n{body}".rstrip()


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _marks(text: str, bodies: list[str], sides: str) -> str:
    marks = "".join(side * (body.count("\n") + 1) for side, body in zip(sides, bodies, strict=True) if body)
    return marks.rjust(text.count("\n") + 1, NEITHER)


def ungarbled(cells: pd.Series) -> pd.Series:
    return _mended(cells, _GARBLED, ftfy.fix_encoding)


def _cleaned(cells: pd.Series) -> pd.Series:
    text = _mended(ungarbled(strings(cells).fillna("")), _NOT_PLAIN, _clean)
    return _mended(text, MAY_HOLD_OTHERS, own_words)


def _mended(text: pd.Series, sign: str, mend: Callable[[str], str]) -> pd.Series:
    """Arrow finds the few texts that show the sign, many times faster than Python would visit them all."""
    if (doubtful := text.str.contains(sign).to_numpy()).any():
        text = text.copy()
        text[doubtful] = [mend(each) for each in text[doubtful].tolist()]
    return text


def _clean(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "<" in text:
        text = _INLINE.sub("", _BREAK.sub("\n", text))
    if "\n" in text or "\r" in text:
        text = _LINE_END.sub("\n", text)
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\0", "").strip()
