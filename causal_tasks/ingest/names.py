"""What a column's name says about its role. What the column holds is judged in `roles`."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from causal_tasks.errors import InputError, suggest

# The names that exports use for each role, as `plain` spells them, best first.
KNOWN = {
    "id": "reviewid reviewsid id reviewuuid uuid recommendationid commentid feedbackid uniqueid",
    "entity": "entity entityid businessid packagename appid asin parentasin asins productid placeid hotelid "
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
_THINGS = (
    "entity business product place hotel restaurant app professor teacher school company employer firm "
    "airline airport lounge store shop branch property listing course drug game book movie film clothing "
    "venue clinic hospital doctor bank beer wine software attraction park "
    "instructor university vendor item brand"
)
_PEOPLE = "author reviewer reviewers user customer consumer guest buyer student writer"
# An unknown name fits a role if it has a word from the first list, and its other words are in the second.
_BUILT = {
    "entity": (_THINGS + " location", "id name title handle slug code url address number"),
    "rating": (
        "rating ratings rate score star stars overall points grade mark note nota "
        "bewertung sterne étoiles estrellas "
        "puntuación valoración calificación avaliação voto waardering оценка рейтинг 评分 評価 평점 التقييم",
        f"main total general final global given numeric your my out of to bubble {_PEOPLE} {_THINGS}",
    ),
    "title": ("title headline header heading subject summary titel titre título заголовок 标题 タイトル", ""),
    "author": (
        f"{_PEOPLE} nickname username autor auteur автор",
        "id steamid name title display full profile",
    ),
}
# For these roles the cells are good evidence, so the name may have any other word not in the second list.
_OPEN = {
    "text": (
        "text body content comment comments review reviews feedback message description opinion remarks "
        "testimonial verbatim avis commentaire kommentar comentario texto текст отзыв 评论 内容",
        "title headline header summary id url link address tags date time language author reviewer name",
    ),
    "date": (
        "date dates time datetime timestamp created published posted submitted written updated month "
        "datum fecha data дата 日期 时间 日付",
        "retrieval retrieved scraped scrape crawled crawl fetched exported export collected "
        "birth joined release since played "
        "author user",
    ),
}
_OTHERS_WORDS = {"reply", "replies", "replied", "response", "answer", "owner", "developer", "merchant"}
_SECOND_BEST = {"updated", "update", "modified", "edited", "translated", "stay", "stayed", "visit", "flown"}
_SECOND_BEST |= {"experience", "travel", "purchase", "order", "description"}
_WRAPPERS = {"label", "attributes", "im", "node", "fields", "review", "reviews"}
_SIDES = {
    "cons": "cons con negative negatives disliked dislike dislikes disadvantages bad minus worst least",
    "pros": "pros pro positive positives liked like likes advantages good plus best",
}
_THUMBS = "votedup recommended isrecommended recommend recommendation liked thumbs thumbsup label"
THUMBS = _THUMBS.split()
GUESSED = 1_000


def plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def words(name: str) -> list[str]:
    """`publishedAtDate` and `Rating (/5)` as the words that they are made of."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def is_known(role: str, name: str) -> bool:
    return plain(name) in KNOWN[role].split()


def may_be(role: str, name: str) -> bool:
    """Whether nothing in the name speaks against it being the text or the date."""
    return not {*words(name)} & {*_OPEN[role][1].split(), *_OTHERS_WORDS}


def speaks_of_rating(name: str) -> bool:
    return bool({*words(name)} & {*_BUILT["rating"][0].split()})


def rank(role: str, name: str) -> int | None:
    """Lower is likelier, and from GUESSED up the name is not a known one. None if it does not fit."""
    known, said = KNOWN[role].split(), words(name)
    core = [word for word in said if word not in _WRAPPERS]
    if plain(name) in known:
        return known.index(plain(name))
    if "".join(core) in known:
        return GUESSED + known.index("".join(core))
    if role in _OPEN and {*said} & {*_OPEN[role][0].split()} and may_be(role, name):
        return 2 * GUESSED + bool({*said} & _SECOND_BEST)
    heads, others = (part.split() for part in _BUILT.get(role, ("", "")))
    # A bare "location" is where the reviewer lives, or a score.
    if {*core} & {*heads} and {*core} <= {*heads, *others} and core != ["location"]:
        kinds = (kind for kind in (heads, others) if {*core} & {*kind})
        places = [min(kind.index(word) for word in core if word in kind) for kind in kinds]
        return 2 * GUESSED + (10 * places[0] + sum(places[1:]) if role != "rating" else "review" not in said)
    return None


def side_of(name: str) -> str | None:
    """ "pros" or "cons", for a box that asks what was good or what was bad."""
    return next((side for side, said in _SIDES.items() if {*words(name)} & {*said.split()}), None)


def find_column(frame_or_names: pd.DataFrame | Iterable[str], name: str) -> str:
    """The table's own spelling of a column's name, ignoring case, spacing and punctuation."""
    names = list(frame_or_names)
    found = [each for each in names if each == name]
    found = found or [each for each in names if plain(each) == plain(name)]
    if not found:
        raise InputError(f"There is no column '{name}'. {suggest(name, names)}")
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named '{name}'. Rename or remove all but one.")
    return found[0]
