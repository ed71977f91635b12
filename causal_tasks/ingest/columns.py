"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from causal_tasks.errors import InputError, suggest
from causal_tasks.ingest.values import typed
from causal_tasks.study.sources import Columns

# The names that exports use for each role, as `_plain` spells them. The first one present wins.
KNOWN = {
    "id": "reviewid reviewsid id reviewuuid uuid",
    "entity": "entity entityid businessid packagename appid asin parentasin productid placeid hotelid "
    "restaurantid schoolid professorid teacherid companyid listingid itemid offeringid sku business "
    "businessname product productname place placename hotel hotelname restaurant restaurantname app appname "
    "professor professorname teacher teachername school schoolname company companyname employer firm item",
    "rating": "rating starrating stars overallrating ratingoverall reviewrating reviewsrating overall "
    "reviewscore reviewerscore reviewstars userrating ratingvalue "
    "reviewratingratingvalue score overallscore star ratings",
    "title": "title reviewtitle reviewstitle headline reviewheadline summary reviewsummary",
    "text": "text reviewtext reviewstext reviewbody reviewcontent review body content comment comments "
    "reviews feedback texttext",
    "date": "date reviewsubmitdateandtime reviewdate reviewsdate datereview unixreviewtime datepublished "
    "dateposted publisheddate publishedat createdat created createtime postedat posted postdate submittedat "
    "submitted reviewtime timestamp datetime time at",
    "author": "authorid reviewerid userid customerid author authorname reviewer reviewername user username "
    "reviewsusername profilename customer customername nickname email emailaddress",
}
TWO_SIDED = (("pros", "cons"), ("positivereview", "negativereview"), ("liked", "disliked"))
NOT_TRAITS = re.compile(
    r"rating|score|stars|vote|helpful|thumb|useful|funny|sentiment|recommend|reply|response|review|author"
    r"|user|name$|url|link|mail"
)
VERDICTS = {"positive", "negative", "pos", "neg", "good", "bad", "poor", "excellent"}
MAX_LEVELS = 500
CONSTANT_SHARE = 0.95


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def find_column(frame_or_names: pd.DataFrame | Iterable[str], name: str) -> str:
    """The table's own spelling of a column's name, ignoring case, spacing and punctuation."""
    names = list(frame_or_names)
    found = [each for each in names if each == name]
    found = found or [each for each in names if _plain(each) == _plain(name)]
    if not found:
        raise InputError(f"There is no column '{name}'. {suggest(name, names)}")
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named '{name}'. Rename or remove all but one.")
    return found[0]


def text_columns(columns: Columns) -> tuple[str, ...]:
    """The columns that make up a review's body."""
    return (columns.text,) if isinstance(columns.text, str) and columns.text else tuple(columns.text or ())


def mapped(columns: Columns) -> list[str]:
    """Every column that has a role."""
    return [*filter(None, columns.model_dump(exclude={"text"}).values()), *text_columns(columns)]


def recognise(frame: pd.DataFrame, columns: Columns) -> Columns:
    """`columns` in the table's own spelling, with roles left out filled in. A role set to "" stays empty."""
    given = columns.model_dump(exclude_none=True)
    roles = {role: find_column(frame, name) for role, name in given.items() if name and role != "text"}
    text = [find_column(frame, name) for name in text_columns(columns)]
    free = {_plain(name): name for name in frame.columns if name not in (*roles.values(), *text)}
    for role, known in KNOWN.items():
        if role not in given and (name := next((free[each] for each in known.split() if each in free), None)):
            roles[role] = find_column(frame, name)
    if "text" not in given:
        text = [roles.pop("text")] if "text" in roles else []
        text += [free[side] for pair in TWO_SIDED if set(pair) <= set(free) for side in pair]
    if not text and "title" in given and "title" in roles:
        text = [roles.pop("title")]
    for role, present in (("rating", "rating" in roles), ("text", text)):
        if not present:
            header = ", ".join(str(name)[:40] for name in frame.columns[:30])
            raise InputError(
                f"No {role} column was recognised among: {header}. "
                f"Name it in the study, as in `columns: {{{role}: NAME}}`, or rename it to '{role}'."
            )
    found = Columns(**roles, text=text[0] if len(text) == 1 else tuple(text))
    if twice := [name for name in mapped(found) if mapped(found).count(name) > 1]:
        raise InputError(f"The column '{twice[0]}' has two roles under `columns`. Give it one.")
    return found.model_copy(
        update={role: "" for role, name in given.items() if name == "" and role != "text"}
    )


def find_field(frame: pd.DataFrame, columns: Columns, name: str) -> str:
    """The column for a covariate or segment, which may be neither the reviewer nor the rating."""
    found = find_column(frame, name)
    if found == columns.author or (_plain(found) in KNOWN["author"].split() and found not in mapped(columns)):
        raise InputError(
            f"'{found}' identifies reviewers, which whystars never stores. "
            "Remove it from `covariates` and `segments`."
        )
    if found == columns.rating:
        raise InputError(f"'{found}' is the rating itself. Remove it from `covariates` and `segments`.")
    return found


def propose_covariates(frame: pd.DataFrame, columns: Columns) -> list[str]:
    """Categories that describe the entity: each is constant within an entity and shared by several.

    Whatever varies between one entity's reviews may be the reviewer's verdict, and adjusting for a verdict
    hides the effect. Without an entity the two cannot be told apart, so nothing is proposed.
    """
    columns = recognise(frame, columns)
    if not columns.entity:
        return []
    names = frame.columns[~frame.columns.duplicated(keep=False)].difference(mapped(columns), sort=False)
    return [name for name in names if _may_be_trait(name) and _is_trait(frame[name], frame[columns.entity])]


def _may_be_trait(name: str) -> bool:
    is_id = re.search(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$", name)
    return not (is_id or NOT_TRAITS.search(_plain(name)) or _plain(name) in KNOWN["author"].split())


def _is_trait(cells: pd.Series, entities: pd.Series) -> bool:
    values = typed(cells)
    if values.dtype == "float64" or values.notna().mean() < 0.5 or values.str.lower().isin(VERDICTS).any():
        return False
    within = values.groupby(entities).agg(["nunique", "count"]).query("count > 1")["nunique"]
    shared = 2 <= values.nunique() <= min(MAX_LEVELS, entities.nunique() / 2)
    return bool(shared and (within == 1).mean() >= CONSTANT_SHARE)
