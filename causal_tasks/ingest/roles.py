"""Which column plays which role, by its name and by what it holds."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest import names
from causal_tasks.ingest.contents import MOST, Contents
from causal_tasks.ingest.names import GUESSED, find_column, rank
from causal_tasks.study.sources import Columns

BLANK = "it is blank"
CONSTANT = "it does not vary within an entity"
NOT_WORDS = "it does not hold words"
NOT_RATINGS = "it does not hold ratings"
NOT_DATES = "it holds no dates that can be read; set `date_format` if it should"
SHARED = "different reviews share it"
MIN_PROSE_WORDS = 4
# With fewer rows than this, a pattern in them may be chance.
MIN_ROWS = 20
MIN_REPEATS = 10
MAX_NAME_SHARE = 0.2
MAX_TEXTS_PER_ID = 1.3

Objection = Callable[[str], str | None]


@dataclass(frozen=True)
class Layout:
    """`columns.text` lists every part of the body, `pros` and `cons` among them.

    `ignored` has each other column, with the reason if its name suggested a role, and otherwise "".
    """

    columns: Columns
    ignored: dict[str, str]


def text_columns(columns: Columns) -> tuple[str, ...]:
    """The columns that make up a review's body."""
    return (columns.text,) if isinstance(columns.text, str) and columns.text else tuple(columns.text or ())


def mapped(columns: Columns) -> list[str]:
    """Every column that has a role."""
    single = columns.model_dump(exclude={"text", "pros", "cons"}).values()
    return [*filter(None, single), *text_columns(columns)]


def recognise(
    frame: pd.DataFrame, given: Columns, date_format: str | None = None, fields: Collection[str] = ()
) -> Layout:
    """`given` in the table's own spelling, with the roles that it leaves out filled in.

    A role set to "" stays empty. `fields` are columns that the study has another use for.
    """
    choice = _Choice(frame, given, fields)
    choice.choose_entity()
    choice.choose_rating()
    choice.choose_date(date_format)
    choice.choose_text()
    choice.choose_id_and_author()
    text = choice.text[0] if len(choice.text) == 1 else tuple(choice.text)
    columns = Columns(**choice.roles, text=text)
    if twice := [name for name in mapped(columns) if mapped(columns).count(name) > 1]:
        raise InputError(f"The column '{twice[0]}' has two roles under `columns`. Give it one.")
    unused = (name for name in choice.free() if names.plain(name) not in choice.fields)
    return Layout(columns, {name: choice.reasons.get(name, "") for name in unused})


class _Choice:
    def __init__(self, frame: pd.DataFrame, given: Columns, fields: Collection[str]) -> None:
        self.header, self.contents = list(frame.columns), Contents(frame)
        self.fields = {names.plain(name) for name in fields}
        named = given.model_dump(exclude_none=True, exclude={"text"})
        self.roles = {role: name and find_column(frame, name) for role, name in named.items()}
        self.text = [find_column(frame, name) for name in text_columns(given)]
        self.text_is_given = given.text is not None
        self.reasons: dict[str, str] = {}

    def free(self) -> list[str]:
        return [name for name in self.header if name not in (*self.roles.values(), *self.text)]

    def spare(self) -> list[str]:
        return [name for name in self.free() if names.plain(name) not in self.fields]

    def candidates(self, role: str) -> list[str]:
        """Best first. A guess never takes a covariate, though an entity may be one."""
        spare = self.free() if role == "entity" else self.spare()
        ranks = {name: place for name in self.free() if (place := rank(role, name)) is not None}
        allowed = (name for name in ranks if ranks[name] < GUESSED or name in spare)
        return sorted(allowed, key=ranks.__getitem__)

    def passing(self, candidates: list[str], objection: Objection = lambda name: None) -> list[str]:
        found = {name: objection(name) if self.contents.filled(name) else BLANK for name in candidates}
        self.reasons = {name: reason for name, reason in found.items() if reason} | self.reasons
        return [name for name in candidates if not found[name]]

    def take(self, role: str, choices: list[str]) -> None:
        if choices and role not in self.roles:
            self.roles[role] = find_column(self.header, choices[0])

    def repeats(self, name: str) -> int:
        return self.contents.repeats(name, self.roles.get("entity") or None)

    def lacking(self, role: str, because: str = "") -> InputError:
        header = ", ".join(str(name)[:40] for name in self.header[:30])
        return InputError(
            f"No {role} column was recognised among: {header}. {because}"
            f"Name it in the study, as in `columns: {{{role}: NAME}}`, or rename it to '{role}'."
        )

    def names_things(self, name: str) -> bool:
        """Whether the column repeats a few values, as names of entities do and names of reviewers do not."""
        cells = self.contents.cells(name)
        return len(cells) >= MIN_ROWS and self.contents.distinct(name) <= MAX_NAME_SHARE

    def choose_entity(self) -> None:
        def is_plausible(name: str) -> bool:
            cells = self.contents.cells(name)
            is_score = "id" not in names.words(name) and cells.str.fullmatch(r"\d(?:\.\d+)?|10").all()
            is_row_id = len(cells) >= MIN_ROWS and cells.is_unique
            return names.is_known("entity", name) or not (is_score or is_row_id)

        def is_constant_guess(name: str) -> bool:
            is_guess = name != "title" and not names.is_known("entity", name)
            return is_guess and self.contents.cells(name).nunique() == 1

        if "entity" in self.roles:
            return
        found = self.passing(list(filter(is_plausible, self.candidates("entity"))))
        # Scrapers put the place's name under "title". It reads better than an id that says the same.
        for title in (name for name in self.spare() if names.plain(name) == "title"):
            code = found[0] if found and names.plain(found[0]).endswith("id") else None
            is_same = code and self.says_the_same(title, code)
            if is_same or (not found and self.names_things(title) and not self.follows_rating(title)):
                found = [title]
        if self.candidates("author"):
            found += [name for name in self.free() if names.plain(name) == "name" and self.names_things(name)]
        # A guess such as the brand, which is the same throughout, gives way to one that tells things apart.
        self.take("entity", sorted(found, key=is_constant_guess))

    def says_the_same(self, one: str, other: str) -> bool:
        return min(self.contents.repeats(one, other), self.contents.repeats(other, one)) > 1

    def follows_rating(self, name: str) -> bool:
        """Whether the column predicts the rating, as stock titles such as "Five Stars" do."""
        rating = self.roles.get("rating") or next(iter(self.candidates("rating")), name)
        values = self.contents.ratings(rating)
        spread = values - values.groupby(self.contents.cells(name).reindex(values.index)).transform("mean")
        return bool(spread.var() < values.var() / 2)

    def choose_rating(self) -> None:
        def objection(name: str) -> str | None:
            is_rating = len(self.contents.ratings(name)) > MOST * len(self.contents.cells(name))
            return NOT_RATINGS if not is_rating else CONSTANT if self.repeats(name) else None

        if self.roles.get("rating"):
            return
        named = self.candidates("rating")
        # A thumb is considered only if no column holds scores, since one of those is more likely the rating.
        scores = (name for name in filter(names.speaks_of_rating, self.free()) if not self.has_decimals(name))
        if not any(self.contents.ratings(name).nunique() > 1 and not self.repeats(name) for name in scores):
            named += [name for thumb in names.THUMBS for name in self.spare() if names.plain(name) == thumb]
        found = self.passing(named, objection)
        # Without an entity, an average can only be recognised by its decimals, so whole stars come first.
        found.sort(
            key=lambda name: (
                names.plain(name) in names.THUMBS,
                self.contents.filled(name) < MOST,
                not self.roles.get("entity") and self.has_decimals(name),
            )
        )
        # As a last resort, go by the name alone. The gate or the quarantine will then report the fault.
        found += [
            name for name in named if names.is_known("rating", name) or self.reasons.get(name) == CONSTANT
        ]
        varies = found and self.contents.cells(found[0]).nunique() > 1
        if varies and self.repeats(found[0]) >= MIN_REPEATS:
            because = f"'{found[0]}' does not vary within an entity, so it is an average. "
            raise self.lacking("rating", because)
        if not found or "rating" in self.roles:
            raise self.lacking("rating")
        self.take("rating", found)

    def has_decimals(self, name: str) -> bool:
        return bool((self.contents.ratings(name) * 2 % 1 > 0).any())

    def choose_date(self, date_format: str | None) -> None:
        if "date" in self.roles:
            return
        named = self.candidates("date")
        readable = {name: self.contents.holds_dates(name, date_format) for name in named}
        found = self.passing(named, lambda name: NOT_DATES if readable[name] is False else None)
        # Of two guesses that are as good, one may leave no doubt about the order of day and month.
        found.sort(key=lambda name: (rank("date", name), readable[name] is None))
        # A format that fits nothing is a mistake to report, and not a reason to do without dates.
        self.take("date", found or (named if date_format else []))

    def choose_text(self) -> None:
        def objection(name: str) -> str | None:
            repeated = self.repeats(name) > 1 and self.contents.cells(name).nunique() > 1
            return NOT_WORDS if not self.contents.holds_words(name) else CONSTANT if repeated else None

        boxes = [name for name in self.text or self.spare() if not objection(name)]
        sides = {side: [name for name in boxes if names.side_of(name) == side] for side in ("pros", "cons")}
        if all(sides.values()):
            for side, found in sides.items():
                self.take(side, sorted(found, key=self.contents.mean_words, reverse=True))
        boxes = [name for side in sides if (name := self.roles.get(side)) and name not in self.text]
        titles = self.candidates("title")
        if not self.text_is_given:
            self.text = [find_column(self.header, name) for name in self.bodies(titles, boxes, objection)[:1]]
        self.text += boxes
        found = self.passing(
            titles, lambda name: CONSTANT if self.repeats(name) >= MIN_ROWS else objection(name)
        )
        self.take("title", found)
        if not self.text and self.roles.get("title"):
            self.text = [self.roles.pop("title")]
        if not self.text:
            raise self.lacking("text")

    def bodies(self, titles: list[str], boxes: list[str], objection: Objection) -> list[str]:
        """The columns that could be a review's body, best first. `boxes` are those of pros and cons."""
        named = [name for name in self.candidates("text") if name not in titles]
        named = [name for name in named if rank("date", name) is None]
        known = [name for name in named if names.is_known("text", name)]
        found = [name for name in self.passing(named, objection) if name in known or self.is_prose(name)]
        if found or boxes:
            return self.longest_first(found)
        others = [name for name in self.spare() if names.may_be("text", name) and name not in named]
        found = self.only_prose([name for name in others if self.is_prose(name) and not objection(name)])
        return found + [name for name in known if self.reasons.get(name) in (BLANK, CONSTANT)]

    def is_prose(self, name: str) -> bool:
        is_long = self.contents.mean_words(name) >= MIN_PROSE_WORDS
        return is_long and self.contents.distinct(name) > MAX_NAME_SHARE

    def longest_first(self, found: list[str]) -> list[str]:
        """Keeps the order, unless the first column holds only a few words and another holds far more."""
        length = self.contents.mean_words
        if found and length(found[0]) < MIN_PROSE_WORDS:
            longest = max(found, key=length)
            return [longest] if length(longest) > 3 * length(found[0]) else found
        return found

    def only_prose(self, found: list[str]) -> list[str]:
        found.sort(key=self.contents.mean_words, reverse=True)
        if len(found) > 1 and 2 * self.contents.mean_words(found[1]) > self.contents.mean_words(found[0]):
            raise self.lacking("text", f"It could be '{found[0]}' or '{found[1]}'. ")
        return found

    def choose_id_and_author(self) -> None:
        def objection(name: str) -> str | None:
            pairs = pd.concat([self.contents.cells(each) for each in (name, self.text[0])], axis=1).dropna()
            ids, texts = pairs.iloc[:, 0].nunique(), len(pairs.drop_duplicates())
            entity = self.roles.get("entity")
            is_entity = entity and self.says_the_same(name, entity)
            is_shared = texts > MAX_TEXTS_PER_ID * ids and (texts - ids >= MIN_ROWS or is_entity)
            return SHARED if is_shared else None

        self.take("id", self.passing(self.candidates("id"), objection))
        # An id that reviews share is the product's.
        shared = (name for name in self.free() if self.reasons.get(name) == SHARED)
        self.take("entity", list(filter(self.names_things, shared)))
        bare = [name for name in self.spare() if names.plain(name) == "name" and not self.names_things(name)]
        self.take("author", self.passing(self.candidates("author") + bare))


def find_field(frame: pd.DataFrame, columns: Columns, name: str) -> str:
    """The column for a covariate or segment, which may be neither the reviewer nor the rating."""
    found = find_column(frame, name)
    if found == columns.author or (names.is_known("author", found) and found not in mapped(columns)):
        raise InputError(
            f"'{found}' identifies reviewers, which whystars never stores. "
            "Remove it from `covariates` and `segments`."
        )
    if found == columns.rating:
        raise InputError(f"'{found}' is the rating itself. Remove it from `covariates` and `segments`.")
    return found
