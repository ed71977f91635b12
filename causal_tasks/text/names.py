"""People's names in reviewers' words, replaced by [name].

Three things identify a name: word lists, how the study's reviews write the word, and the words next to it.
In doubt a word is masked, since a missed name is worse than a masked place.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from causal_tasks.text.wordlists import SELDOM_NAMES, is_listed, is_ordinary, listed_names, never_names

NAME = "[name]"
STUDIED_CLAUSES = 150_000
# A proper noun that this share of its uses puts after "the", "in" or "at" is a place or a thing.
PLACE_SHARE = 0.3
_MAX_OWN_WORDS = 8
_CONTEXT = 60

_WORD = r"(?:[OoDd]['’](?=[^\W\d_]{3}))?[^\W\d_]++"
# Not the tail of "it's", the head of "don't", part of a code such as "CS101", or a placeholder.
_WORDS = re.compile(rf"(?<![\w\[])(?<!\w['’]){_WORD}(?!['’]t\b|\w)")
_TITLES = "mr|mrs|ms|mx|dr|mme|sra|herr|frau"
_ROLES = (
    "prof|professor|proffesor|professer|proffessor|doctor|doc|miss|sir|madame|señor|señora|senor|senora"
    "|profe|profesora?|rabbi|sensei|instructor|teacher|coach|principal|dean|nurse|chef|waiter|waitress|server"
    "|bartender|host|hostess|manager|owner|concierge|receptionist|driver|guide|named|thanks"
)
_TITLE = rf"(?i:\b(?:{_TITLES})(?:\. ?| ))"
_ROLE = rf"(?i:\b(?:prof\. ?|(?:{_ROLES}|name (?:is|was)|ask for|thank you),? ))"
_PLACE = r"(?i:\b(?:the|an?|in|at|near|on|this|new|san|santa|st\.?|saint|los|las|rue|hotel) )"
_CUES = frozenset(f"{_TITLES}|{_ROLES}".split("|"))

# What may stand before a word.
_AFTER_TITLE, _AFTER_ROLE = re.compile(rf"{_TITLE}$"), re.compile(rf"{_ROLE}$")
_IN_PLACE = re.compile(rf"{_PLACE}(?:[A-Z]\w+[ -]){{0,3}}$")
_AS_OBJECT = re.compile(r"(?i:\b(?:take|took|taking|had|with|love|avoid|recommend) )$")
_IN_HEADING = re.compile(r"[A-Z]\w* $")
_OPENING = re.compile(r"(?:^|[.!?…:/\"“(-])\s*$")
# What may stand after it.
_POSSESSIVE = re.compile(r"['’]s\b")
_ACTS = re.compile(r"['’]s\b| (?:is|was|has|does|really|made|makes|gave|gives|helped|went|took)\b")
_SITE = re.compile(r"(?i) (?:square|street|road|avenue|ave|park|plaza|palace|station|airport|hotel|inn)\b")
_NEXT_WORD = re.compile(rf" ({_WORD})")
_JOINS = re.compile(r"[ -]| [A-Z]\.? ")


class _Use:
    """One word where it stands in a text."""

    def __init__(self, found: re.Match[str]) -> None:
        self.found, self.word, self.capital = found, found[0].lower(), _has_capital(found[0])
        self.acts = bool(self.precedes(_ACTS))
        self.is_first_name = (
            self.acts if self.word in SELDOM_NAMES else self.word in listed_names("first", True)
        )
        self.next_word = after[1] if (after := self.precedes(_NEXT_WORD)) else ""

    def follows(self, pattern: re.Pattern[str]) -> bool:
        start = self.found.start()
        return bool(pattern.search(self.found.string[max(start - _CONTEXT, 0) : start]))

    def precedes(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.found.string, self.found.end())


@dataclass(frozen=True)
class Names:
    """How often a study's reviews write each word in each way. `own` phrases are never masked."""

    plain: Counter[str]
    capital: Counter[str]
    inner: Counter[str]
    titled: Counter[str]
    placed: Counter[str]
    own: frozenset[tuple[str, ...]]
    languages: tuple[str, ...]

    @classmethod
    def of(cls, clauses: pd.Series, own: Iterable[str] = (), languages: tuple[str, ...] = ("en",)) -> Self:
        text = "\n".join(clauses.iloc[:: len(clauses) // STUDIED_CLAUSES + 1].tolist())

        def counted(pattern: str) -> tuple[Counter[str], Counter[str]]:
            """Uses without and with an initial capital. Shouting and acronyms count as without."""
            found: tuple[Counter[str], Counter[str]] = (Counter(), Counter())
            for word, uses in Counter(re.findall(pattern, text)).items():
                for spelling in {word.lower(), _as_term(word)}:
                    found[_has_capital(word)][spelling] += uses
            return found

        plain, capital = counted(_WORDS.pattern)
        for head, tail in set(re.findall(r"\b(\w+)['’](t|re|ve|ll)\b", text.lower())):
            plain.update([head + tail, *[head] * (tail == "t")])  # As tokenisers spell "wouldn't".
        untitled, titled = counted(rf"(?:{_TITLE}|(?i:\bprof(?:essor)? ))({_WORD})")
        places = re.findall(rf"{_PLACE}((?:[A-Z][a-z]++[ -]?){{1,3}}+)(?!['’]s)", text)
        return cls(
            plain,
            capital,
            inner=counted(rf"[a-z,] (?=[^a-z])({_WORD})")[1],
            titled=titled + untitled,
            placed=Counter(_WORDS.findall(" ".join(places).lower())),
            own=frozenset(tuple(_WORDS.findall(phrase.lower())) for phrase in own),
            languages=languages,
        )

    def is_name(self, word: str) -> bool:
        """Whether the word is a name wherever it stands, and whatever its case."""
        word = word.lower()
        if len(word) < 2 or word == word.upper() or self._is_barred(word) or self._is_place(word):
            return False
        plain, capital, titled = self.plain[word], self.capital[word], self.titled[word]
        if is_ordinary(word, self.languages):
            return self.inner[word] + titled > plain and bool(titled or is_listed(word))
        if is_listed(word) and len(word) > 2:
            # Among the world's short names are slang and jargon, which reviews keep in lower case.
            return len(word) > 4 or self._is_english_name(word) or plain <= 3 * (capital + titled + 1)
        return plain <= capital + 3 * titled

    def mask(self, text: str) -> str:
        for start, end in reversed(self.spans(text)):
            text = text[:start] + NAME + text[end:]
        return text

    def spans(self, text: str) -> list[list[int]]:
        """Where each name starts and ends. A first name and a surname are one."""
        words = list(_WORDS.finditer(text))
        spans: list[list[int]] = []
        for found, is_own in zip(words, self._own([word[0].lower() for word in words]), strict=True):
            follows = bool(spans and _JOINS.fullmatch(text, spans[-1][1], found.start()))
            if not is_own and self._reads_as_name(found, follows):
                if follows:
                    spans[-1][1] = found.end()
                else:
                    spans.append(list(found.span()))
        return spans

    def _reads_as_name(self, found: re.Match[str], follows_name: bool) -> bool:
        use = _Use(found)
        word = use.word
        if use.follows(_AFTER_TITLE):
            return word not in _CUES and (found[0][0].isupper() or word not in never_names())
        if self._is_barred(word):
            return False
        if (follows_name or use.follows(_AFTER_ROLE)) and self._may_be_name(use):
            return True
        # No person is named in "in Soho", "Russell Square" or "the Hilton was", and one is in "in Lee's".
        if use.precedes(_SITE) or (use.follows(_IN_PLACE) and not use.precedes(_POSSESSIVE)):
            known = self.titled[word] > 0 or (use.is_first_name and not use.precedes(_SITE))
            return self.is_name(word) and (known or (use.acts and is_listed(word)))
        if self.is_name(word):
            return True
        if len(word) < 3 or (self._is_place(word) and not use.is_first_name):
            return False
        if is_ordinary(word, self.languages):
            return self._is_used_as_name(use)
        return (use.capital and is_listed(word)) or (
            use.follows(_OPENING) and use.acts and self._is_rare(word)
        )

    def _may_be_name(self, use: _Use) -> bool:
        """Whether a word could be a name, given that it follows another name or a role such as "waiter"."""
        word, written = use.word, use.found[0]
        if len(word) == 1:
            return written.isupper() and word != "i"
        if written[0].isupper() and (not self._is_common(word) or self._is_english_name(word)):
            return True
        return self._is_rare(word) or (is_listed(word) and use.acts)

    def _is_used_as_name(self, use: _Use) -> bool:
        """Whether an ordinary word such as "Mark" or "Brown" is a name here, to judge by its neighbours."""
        word, listed = use.word, is_listed(use.word)
        likely = use.is_first_name or (listed and self.plain[word] <= 2 * self.inner[word])
        leads = listed and self.is_name(use.next_word)
        if use.follows(_OPENING):
            named = leads or (use.is_first_name and use.capital)
            return (likely and use.acts) or (named and not self._is_common(word))
        if leads or (listed and (use.acts or use.follows(_AS_OBJECT))):
            return use.capital or (likely and use.acts and not self._is_common(word))
        return likely and use.capital and not use.follows(_IN_HEADING)

    def _is_common(self, word: str) -> bool:
        return is_ordinary(word, self.languages) and self.plain[word] > self.inner[word]

    def _is_rare(self, word: str) -> bool:
        return word != word.upper() and self.plain[word] <= 2 and not is_ordinary(word, self.languages)

    def _is_english_name(self, word: str) -> bool:
        return word in SELDOM_NAMES or any(word in listed_names(part, True) for part in ("first", "last"))

    def _is_barred(self, word: str) -> bool:
        return word in never_names() or word in _CUES or (word,) in self.own

    def _is_place(self, word: str) -> bool:
        placed = self.placed[word]
        return placed > max(PLACE_SHARE * self.capital[word], 1, 2 * self.titled[word])

    def _own(self, words: list[str]) -> list[bool]:
        """Which of these consecutive words are in one of the study's own phrases."""
        inside = [False] * len(words)
        for start in range(len(words)):
            for end in range(start + 1, min(start + _MAX_OWN_WORDS, len(words)) + 1):
                if tuple(words[start:end]) in self.own:
                    inside[start:end] = [True] * (end - start)
        return inside


def _as_term(word: str) -> str:
    """As the lists of influential words spell it, without accents or apostrophes."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", word.lower())))


def _has_capital(word: str) -> bool:
    return word[0].isupper() and not word[1:2].isupper() and not word.isupper()
