"""Contact details in a text, replaced by [email], [link], [handle] and [phone].

The rules read shapes and nearby words, and no table of numbering plans: the masked text identifies a review,
so it must not change when a library does. Time is linear in a text's length.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_MAILBOXES = (
    "gmail|googlemail|hotmail|outlook|yahoo|icloud|aol|protonmail|proton|gmx|yandex|naver|comcast|qq|163"
)
_LOCAL = r"[\w%+-](?:[\w.%+-]|'(?=\w)){0,63}+"
_LABEL = r"[^\W_][\w-]{0,62}+"
# A top-level domain does not mix cases, so it ends where a sentence runs on: "ann@example.com.The room".
_TOP = r"(?:[a-z]{2,24}|[A-Z]{2,24}|Com|Net|Org|Edu|рф)"
_CAPITALISED_HOST = rf"{_LABEL}\.[A-Z][a-z]{{1,23}}"
_OPEN, _CLOSE = r" ?[(\[{<] ?", r" ?[)\]}>] ?"
_DOT = rf"(?:{_OPEN}(?:dot|punto|punkt|point|\.){_CLOSE}| (?:dot|punto|punkt|point|\.) |\.)"
_AT = rf"(?:{_OPEN}(?:at|@){_CLOSE}| ?[@＠] ?| (?:at|arroba|arobase) )"
_EMAIL = rf"{_LOCAL}[@＠](?:(?:{_LABEL}\.){{1,5}}{_TOP}|(?i:{_MAILBOXES})\b|{_CAPITALISED_HOST})"
_SPELT_EMAIL = (
    rf"(?i)\b(?P<local>{_LOCAL}(?: (?:dot|underscore) {_LOCAL}){{0,3}})(?P<at>{_AT})"
    rf"(?P<host>(?:{_LABEL}{_DOT}){{1,4}}(?:com|net|org|edu|gov|info|biz|co|io|uk|de|fr|es|nl|ca|au|ru|cn|jp|br|ch"
    rf"|(?<!\. )(?<!point )(?:it|in|me|us))|(?:gmail|hotmail))\b"
)
_MAIL_CUE = re.compile(r"(?i)(?<!\[)\b(?:e-?mail|mail|address|contact|write|reach)\b[^.!?\n\[\]]{0,20}$")
# "I booked at hotels dot com" names a site.
_BEFORE_A_SITE = re.compile(
    r"(?i)(?:book|look|work|order|shop|check|search|post|list|review)(?:s|ed|ing)?|bought|found|available"
    r"|online|out|t?here|it|them|me|us|him|her|is|are|was|site|website|rooms?|rates?|prices?|deals?|cheaper|more"
)

_NETWORKS = (
    "facebook|fb|instagram|twitter|x|tiktok|linkedin|youtube|snapchat|reddit|flickr|pinterest|github|vk|venmo"
)
_PROFILES = rf"(?:(?:{_NETWORKS})\.com|(?:t|m|wa|paypal)\.me|linktr\.ee|discord\.gg|bit\.ly)/"
_BLOGS = r"\.(?:blogspot|wordpress|tumblr|substack)\.com"
_PATH = r"(?:[!#-'*-;=?-Z_a-z~]{0,2000}[A-Za-z0-9/])"
_LINK = (
    rf"(?i:(?:https?://|\bwww\.(?=[\w-]{{1,63}}\.[a-z])|\b(?:[a-z]{{1,3}}\.)?{_PROFILES}){_PATH}"
    rf"|\b{_LABEL}{_BLOGS}(?:/{_PATH})?)"
)

_APPS = "instagram|insta|ig|snapchat|snap|twitter|tiktok|telegram|wechat|skype|discord|venmo"
_NAMES_AN_ACCOUNT = r"(?: (?:id|handle|name|username)(?: is|:)?|:| is) "
_ACCOUNT = r"[A-Za-z_][A-Za-z0-9_.#-]{1,30}[A-Za-z0-9_]"
# "@" also stands for "at": "@home", "@MIT".
_HANDLE = (
    rf"(?<![A-Za-z0-9@#$%&*\]])@(?![A-Z]{{2,4}}\b(?![._]\w)|(?:the|home|night|work|all|least|first|times)\b)"
    rf"{_ACCOUNT}"
)
_NAMED_HANDLE = rf"(?P<cue>\b(?i:(?:{_APPS}){_NAMES_AN_ACCOUNT}))(?P<account>{_ACCOUNT})"

_GAP = r"[ ().\-/‐‑–－]"
_DIGITS = rf"(?<![\d$€£¥₹])(?:\(?[+＋] ?|\()?\d(?:(?! ?\(\d{{1,5}}[^\d)]){_GAP}{{0,3}}\d){{6,}}+"
_PHONE_CUE = re.compile(
    r"(?i)(?:(?<!\[)\b(?:(?:tele|cell)?phone|tlf|ph(?=[.: ])|t[eé]l[eé]?(?:phone|fon[oe]?)?|call(?:ed|ing)?"
    r"|ring|dial|text|sms|cell|mobile?|m[oó]vil|celular|handy|fax|whatsapp|viber|contact|reach(?:ed)?|appelez"
    r"|ll[aá]m\w{1,5}|(?:my|his|her|their) number|тел(?:ефон)?)\b|电话|電話|手机|전화)"
    r"[^\d\n!?\[\]]{0,24}$"
)
# Straight after one of these, a number that could be a range or an amount is a phone's.
_DIALLED = re.compile(r"(?i)\b(?:call|ring|dial|tel|phone)(?: (?:me|us) (?:on|at))?[.:]? $")
_OTHER_CUE = re.compile(
    r"(?i)(?:\b(?:rooms?|suites?|courses?|class(?:es)?|sections?|flights?|order|booking|reservation|ticket|ref"
    r"|reference|confirmation|itinerary|invoice|tracking|isbn|upc|barcode|lot|batch|code|model|serial"
    r"|usd|eur|rp|idr|vnd|rs)(?: numbers?| no| is| was){0,2}\W{0,3}|[$€£¥₹] |\d:)$"
)
_UNIT = re.compile(
    r"(?i) ?(?:[%$€£¥₫]|(?:[ap]m|eur(?:os?)?|dollars|usd|idr|vnd|dong|rupiah|words?|pages?|times|years)\b)"
)
_DAY, _YEAR, _TIME = r"[0-3]?\d", r"(?:19|20)\d\d", r"(?:[01]?\d|2[0-4])[. ]?[0-5][05]"
_DATE = rf"(?:{_YEAR}[./-]{_DAY}[./-]{_DAY}|{_DAY}[./-]{_DAY}[./-](?:{_YEAR}|\d\d)|{_DAY}[./]{_DAY})"
_AMOUNT = rf"(?:{_DATE}|{_YEAR}|{_TIME}|\d{{1,4}}0|\d{{1,4}}\.\d{{2,3}})"
_NOT_A_PHONE = re.compile(
    rf"{_AMOUNT}(?: ?[-–/] ?| \(|\. ){_AMOUNT}|{_DATE}(?: \d\d?| {_TIME})?"
    rf"|{_DAY}(?:[-– ]{_DAY})?[ -]+{_YEAR}|{_YEAR}(?:\W+{_YEAR})+|[1-9]\d{{0,2}}(?:[ .]\d{{3}})*[ .]?000"
)
# Shapes that need no cue, once each gap is a hyphen.
_PHONE = re.compile(
    r"0[1-9][\d-]{7,}|00[1-9][\d-]{8,}"  # with a trunk or international prefix
    r"|(?:\d-)?[2-9]\d\d-\d{3}-(?:\d{4}|\d\d-\d\d)"  # North America, Russia
    r"|\d{2,3}-\d{4,5}-\d{4}|[6-9]\d{4}-\d{5}"  # China, Brazil, Mexico, India
    r"|[5-9]\d\d-(?:\d{3}-\d{3}|\d\d-\d\d-\d\d)"  # Spain, Portugal, Poland
    r"|[2-9]\d{9}|1[2-9]\d{9}"
)
_CONTEXT = 40
_MAX_PASSES = 5


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - _CONTEXT, 0) : found.start()]


def _spelt_email(found: re.Match[str]) -> str:
    local, host = found["local"], found["host"].lower()
    sure = re.match(rf"(?:{_MAILBOXES})\b", host) or found["at"].strip().lower() not in ("at", "@")
    likely = " " in host or re.search(r"[a-z][._\d][a-z\d]", local) or _MAIL_CUE.search(_before(found))
    if sure or (likely and not _BEFORE_A_SITE.fullmatch(local)):
        return "[email]"
    return found[0]


def _named_handle(found: re.Match[str]) -> str:
    """No account is named in "Skype is free", and one is in "my Skype is annlee" or "Skype: ann.lee"."""
    is_own = _before(found).lower().endswith("my ")
    sure = is_own or re.search(r"(?i) (?:id|handle|username)|name(?: is|:)", found["cue"])
    return f"{found['cue']}[handle]" if sure or re.search(r"[_\d]|\.[a-z]", found["account"]) else found[0]


def _phone(found: re.Match[str]) -> str:
    """A run of digits may go on past its number, as in "555-123-4567 (24 hours)", or hold two."""
    run, before = found[0], _before(found)
    if _OTHER_CUE.search(before) or _UNIT.match(found.string, found.end()):
        return _plain_phones(run)
    if _DIALLED.search(before) and re.fullmatch(r"\d{3}-\d{4}|\d{3} \d{3} \d{3}", run):
        return "[phone]"
    if _is_phone(run, cued=bool(_PHONE_CUE.search(before))):
        return "([phone]" if run[0] == "(" and ")" not in run else "[phone]"
    return _plain_phones(run)


def _plain_phones(run: str) -> str:
    """Within a longer run, the numbers whose shape leaves no doubt."""
    return re.sub(
        r"(?:\([2-9]\d\d\) ?|[2-9]\d\d[-.])\d{3}[-.]\d{4}"
        r"|^[2-9]\d\d \d{3} \d{4}$|\+[1-9](?:[ ().-]{0,2}\d){9,12}(?!\d)"
        r"|(?<![\d./-])0[1-9]\d{1,3} \d{3,4} ?\d{3,4}(?!\d)",
        "[phone]",
        run,
    )


def _is_phone(run: str, cued: bool) -> bool:
    groups = ["".join(str(int(digit)) for digit in group) for group in re.findall(r"\d+", run)]
    digits = sum(map(len, groups))
    if digits > 15 or _NOT_A_PHONE.fullmatch(run.lstrip("(+＋ ")):
        return False
    if re.match(r"\(?[+＋]|\(\d{2,5}\) ?\d{3}", run):
        return digits >= 8
    return cued or (9 <= digits <= 14 and run.count("/") < 2 and bool(_PHONE.fullmatch("-".join(groups))))


@dataclass(frozen=True)
class _Rule:
    """`hint` is a fast filter, run by Arrow without look-around. It must match wherever `pattern` can."""

    hint: str
    pattern: str
    replacement: str | Callable[[re.Match[str]], str]


_RULES = (
    _Rule(rf"https?://|www\.|{_PROFILES}|{_BLOGS}", _LINK, "[link]"),
    _Rule("[@＠]", _EMAIL, "[email]"),
    _Rule(
        r"(?:[@＠]|[ (\[{<](?:at|arroba|arobase)[ )\]}>]) ?(?:gmail|hotmail|\S+"
        r"(?:\.[a-z]| \. | (?:dot|punto|punkt) | point (?:com|fr)| ?[(\[{<] ?(?:dot|punto|punkt|point|\.)))",
        _SPELT_EMAIL,
        _spelt_email,
    ),
    _Rule("@", _HANDLE, "[handle]"),
    _Rule(rf"\b(?:{_APPS}){_NAMES_AN_ACCOUNT}", _NAMED_HANDLE, _named_handle),
    _Rule(rf"[0-9０-９٠-٩۰-۹](?:{_GAP}*[0-9０-９٠-٩۰-۹]){{6}}", _DIGITS, _phone),
)


def mask_contacts(texts: pd.Series) -> pd.Series:
    """Each text is masked on its own, keeps its lines, and does not change if it is masked again."""
    texts = texts.astype("str")
    doubtful = _hinted(texts, "|".join(rule.hint for rule in _RULES))
    if doubtful.any():
        texts = texts.copy()
        texts[doubtful] = _masked(texts[doubtful].reset_index(drop=True), _MAX_PASSES).to_numpy()
    return texts


def _masked(texts: pd.Series, passes: int) -> pd.Series:
    """A placeholder changes what stands next to it, so a changed text is read again."""
    if not passes:  # Only contacts that are run together without end get this far.
        return texts.str.replace(r"[^\r\n]+", "[contacts]", regex=True)
    masked = texts.copy()
    for rule in _RULES:
        if (rows := _hinted(masked, rule.hint)).any():
            masked[rows] = [re.sub(rule.pattern, rule.replacement, text) for text in masked[rows].tolist()]
    if (changed := masked != texts).any():
        masked[changed] = _masked(masked[changed], passes - 1)
    return masked


def _hinted(texts: pd.Series, hint: str) -> np.ndarray:
    found = pc.match_substring_regex(pa.array(texts), hint, ignore_case=True)
    return found.fill_null(False).to_numpy(zero_copy_only=False)
