"""JSON and JSON Lines as a table of text, read a record at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.limits import MAX_NESTING, MAX_RECORD_BRACKETS, MAX_RECORD_CHARACTERS, check_columns
from causal_tasks.ingest.reasons import BAD_JSON

BLOCK_CHARACTERS = 1_000_000
RECORDS_AT_ONCE = 5_000
TOO_DEEP = f"it is nested over {MAX_NESTING} levels deep, which is the limit. Flatten it."
# The name under which an item's own values stand beside each of its reviews.
ITEM = "item"
_REVIEWS = re.compile(r"(?i)(reviews?|^data)$")
_NEXT_LINE = re.compile(r".*\n\s*?^(?=\{)", re.MULTILINE)
_BETWEEN = re.compile(r"[\s,\ufeff]*")
# Numbers stay as written, so that a long id loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=lambda text: text.removesuffix(".0"), strict=False)


def read_records(text: TextIO) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows, and the reason for each line that is left out.

    Nested objects become columns with dotted names, and a list of texts becomes lines.
    """
    faults: dict[int, str] = {}
    objects = _objects(text, faults)
    first = list(islice(objects, 2))
    records = _unwrapped(first[0]) if len(first) == 1 else chain(first, objects)
    reviews = chain.from_iterable(map(_reviews_in, records))
    frames: list[pd.DataFrame] = []
    names: set[str] = set()
    while rows := [_flat(record, "", {}, 1) for record in islice(reviews, RECORDS_AT_ONCE)]:
        names.update(*rows)
        check_columns(len(names))
        frames.append(_frame([row for row in rows if row]))
    return pd.concat(frames, ignore_index=True).astype("str") if frames else pd.DataFrame(), faults


def _objects(text: TextIO, faults: dict[int, str]) -> Iterator[dict[str, Any]]:
    """Each object, in a list or one after another. A bad line of JSON Lines is added to `faults`."""
    held, place, line, counted, in_list, found = "", 0, 1, 0, False, False
    while True:
        place = _BETWEEN.match(held, place).end()  # type: ignore[union-attr]
        if held[place : place + 1] == ("]" if in_list else "["):
            place, in_list = place + 1, not in_list
            continue
        if in_list and held.startswith("null", place):
            place += len("null")
            continue
        try:
            if place < len(held) and held[place] != "{":
                raise json.JSONDecodeError("no JSON object starts there", "", 0)
            record, place = _DECODER.raw_decode(held, place)
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        except json.JSONDecodeError as error:
            line, counted = line + held.count("\n", counted, place), place
            fault = f"line {line + held.count(chr(10), place, error.pos)} is not valid JSON ({error.msg})"
        else:
            found = True
            yield record
            continue
        rest = held[place:]
        # A line that holds just a bracket opens an object of many lines.
        by_line = not in_list and rest.partition("\n")[0].strip()[-1:] not in ("", "{", "[")
        if by_line and (after := _NEXT_LINE.match(held, place)):
            faults[line], place = BAD_JSON, after.end()
        elif more := _more(text, rest, fault):
            held, place, counted = rest + more, 0, 0
        elif by_line and found and "\n" not in rest.strip():
            faults[line] = BAD_JSON
            return
        elif rest:
            raise InputError(f'{fault}. Give each row as an object, as in {{"rating": 4, "text": "Good"}}.')
        elif in_list:
            raise InputError("it is cut short: its list never ends. Export it again.")
        else:
            return


def _more(text: TextIO, unfinished: str, fault: str) -> str:
    more = text.read(max(BLOCK_CHARACTERS, len(unfinished)))
    # Parsed, an empty list takes twenty times the memory of its text.
    brackets = sum(unfinished.count(mark) + more.count(mark) for mark in "[{")
    crowded = len(unfinished) > BLOCK_CHARACTERS and brackets > MAX_RECORD_BRACKETS
    if crowded or len(unfinished) >= MAX_RECORD_CHARACTERS:
        raise InputError(
            f"one object is over {MAX_RECORD_CHARACTERS:,} characters or {MAX_RECORD_BRACKETS:,} "
            f"lists and objects, or {fault}. Save the rows as a plain list, or as JSON Lines."
        )
    return more


def _reviews_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The record itself, unless it is a place, a product or a page that lists its `reviews`."""
    listed = record.get("reviews")
    if listed != [] and not _all_are(listed, dict):
        return [record]
    item = {key: value for key, value in record.items() if key != "reviews"}
    return [{ITEM: item} | review for review in record["reviews"]]


def _unwrapped(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a file that is one object: a list inside it, a layout of pandas, or the object itself."""
    if isinstance(names := document.get("columns"), list) and _all_are(document.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) for row in document["data"]]
    lists = dict(_lists(document, "", 1))
    wanted = {name: rows for name, rows in lists.items() if _REVIEWS.search(name)} or lists
    if len(wanted) > 1:  # Links and the like are small beside the reviews, and have other keys.
        largest = max(wanted.values(), key=lambda rows: len(str(rows)))
        wanted = {name: rows for name, rows in wanted.items() if _are_alike(rows[0], largest[0])}
    if len(wanted) > 1:
        raise InputError(
            f"it has several lists of rows ({', '.join(islice(wanted, 5))}). Save one by itself."
        )
    if wanted:
        return next(iter(wanted.values()))
    if _all_are(parts := list(document.values()), dict):
        if not all(key.isdecimal() for key in parts[0]):
            return [{"id": key} | row for key, row in document.items()] if _are_ids(document) else parts
        places = dict.fromkeys(chain.from_iterable(parts))
        check_columns(len(parts))
        return [{name: column.get(place) for name, column in document.items()} for place in places]
    if _all_are(parts, list) and len({len(part) for part in parts}) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    return [document]


def _are_alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return 2 * len(one.keys() & other.keys()) > len(one.keys() | other.keys())


def _are_ids(document: dict[str, Any]) -> bool:
    return not all(key.isdecimal() for key in document)


def _all_are(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(each, kind) for each in values)


def _lists(document: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _lists(value, f"{prefix}{key}.", depth + 1)
        elif _all_are(value, dict):
            yield prefix + key, value


def _flat(record: dict[str, Any], prefix: str, cells: dict[str, Any], depth: int) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    for key, value in record.items():
        if isinstance(value, dict):
            _flat(value, f"{prefix}{key}.", cells, depth + 1)
        elif isinstance(value, list):
            cells[prefix + key] = "\n".join(_texts(value, depth + 1)) or None
        else:
            cells[prefix + key] = None if value == "" else value
    return cells


def _texts(values: list[Any], depth: int) -> Iterator[str]:
    """Objects in a list, such as photos or replies, are no part of the row."""
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            yield from _texts(value, depth + 1)
        elif isinstance(value, dict):
            _flat(value, "", {}, depth + 1)


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    try:
        return pd.DataFrame(rows, dtype="str")
    except UnicodeEncodeError:  # A text that was cut in the middle of an emoji.
        whole = json.dumps(rows, ensure_ascii=False).encode(errors="ignore")
        return pd.DataFrame(json.loads(whole), dtype="str")
