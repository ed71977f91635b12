"""A cell without what the site or the owner wrote in it: stand-ins, replies and translations' markers."""

import re

# A text with none of these needs no closer look.
MAY_HOLD_OTHERS = (
    r"(?im)^\W*no \w+(?: \w+){0,3}\W*$|comment|deleted\]|removed\]|rating.only|google[) ]"
    r"|respon|reply|more\W*$|verified|didn.t (?:write|leave)|did not (?:write|leave)"
)
_NOTHING = r"(?:review )?(?:comments?|reviews?|text|title|content|feedback|message)"
_STAND_IN = re.compile(
    r"\W*?(?:no (?:negative|positive)"
    rf"|(?:there (?:is|are) )?no (?:written )?{_NOTHING}"
    r"(?: (?:available|given|provided|left))?(?: for this review)?"
    r"|\[(?:deleted|removed)\]|rating.only"
    r"|(?:th(?:e|is) )?(?:guest|user|customer|reviewer|buyer) (?:did not|didn.t) (?:write|leave) "
    rf"(?:an? |any )?{_NOTHING}(?:,? and (?:has )?left (?:just|only) a rating)?"
    r")\W*",
    re.IGNORECASE,
)
_SELLER = (
    r"(?:the )?(?:(?:business|shop|store) owner|owner|manage(?:r|ment)|developer|seller|company|business|host"
    r"|hotel|property|employer|vendor|store)"
)
_WHEN = r"(?:an?|\d+) \w+ ago|(?:on )?(?:\w+ \d\d?,? \d{4}|\d\d? \w+ \d{4}|\d+[./-]\d+[./-]\d+)"
_HEADING = (
    rf"(?i:(?:response|reply) (?:from|by) {_SELLER}|{_SELLER}(?:['’]s)? (?:response|reply)"
    r"|(?:response|reply) from(?-i:(?: [A-Z][\w.&'’,-]{0,30}){1,8}))[ ,(]*"
)
_COURTESY = r"(?i:dear|hi|hello|thank|thanks|sorry|we(?:['’]re| are| apologi[sz]e| appreciate| regret))\b"
# A reply opens with a heading. Within a line, "The hotel's response: no" is the reviewer's own sentence.
_REPLY = re.compile(
    rf"^[\[(*_ -]{{0,4}}{_HEADING}(?::|(?i:{_WHEN})|\n)"
    rf"|(?<=[.!? ])[\[(]?{_HEADING}(?:(?i:{_WHEN})|:\s*{_COURTESY})",
    re.MULTILINE,
)
_TRANSLATED = re.compile(
    r"\((?:Translated by|Übersetzt von|Von|Traduit par|Traducido por|Traducción de|Tradotto da|Vertaald door"
    r"|Traduzido pelo|Tradução do) Google(?: übersetzt)?\)"
)
_ORIGINAL = re.compile(r"\((?:Original|Originale|Origineel|Texto original|Avis d['’]origine)\)")
_BADGE = re.compile(r"^\W{0,4}(?:Trip Verified|Not Verified|Verified Review|Unverified) *\|", re.MULTILINE)
_LINK = re.compile(r"(?:(?<=…)|(?<=\.\.\.)) ?More$|(?:(?<=[.!?…\n]) ?(?:Read|Show|See) [Mm]ore| ?READ MORE)$")


def own_words(text: str) -> str:
    if (reply := _REPLY.search(text)) is not None:
        text = text[: reply.start()]
    original, *translation = _TRANSLATED.split(text, maxsplit=1)
    if translation:  # It is in the language of whoever exported it, which is the one that the study reads.
        translated, *after = _ORIGINAL.split(translation[0], maxsplit=1)
        text = original + translated.strip() if after else translated.strip() or original
    text = _BADGE.sub("", _LINK.sub("", text.strip())).strip()
    return "" if _STAND_IN.fullmatch(text) else text
