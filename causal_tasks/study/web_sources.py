"""The study's settings for reviews that are scraped: from pages, a sitemap or a JSON API."""

import hashlib
import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from causal_tasks.study.addresses import alias
from causal_tasks.study.section import Names, Section
from causal_tasks.study.sources import Mode, Scale, Source

KINDS = ("pages", "sitemap", "api")
_CREDENTIAL = re.compile(r"api[_-]?key|(access|auth|api)[_-]?token|(client[_-]?)?secret|password", re.I)


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url := url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # Its message quotes the address.
        valid = False
    if not valid:
        raise ValueError("this is not a web address. Start it with https:// or http://")
    if "@" in parts.netloc or any(_CREDENTIAL.fullmatch(name) for name, _ in parse_qsl(parts.query)):
        raise ValueError(
            "the address holds a credential, which would be stored with the study. Put it in an "
            "environment variable, and name that in `headers_from_env` or `query_from_env`"
        )
    return url


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the name of an environment variable, in capitals, and not its value")
    return name


Addresses = Annotated[
    tuple[Annotated[str, AfterValidator(_web_address)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    Field(repr=False),
]
Variables = dict[str, Annotated[str, AfterValidator(_variable)]]


class Select(Section):
    """Where each part is: CSS selectors for pages, JMESPath expressions for an API.

    `review`, `next` and `count` start from the whole response, and the others from one review.
    """

    review: str | None = None
    id: str | None = None
    entity: str | None = None
    rating: str | None = None
    title: str | None = None
    text: str | None = None
    date: str | None = None
    author: str | None = None
    fields: dict[str, str] = Field(default_factory=dict)
    next: str | None = None
    count: str | None = None


class Paging(Section):
    """The query parameter that turns the page, where a response holds no link to the next one."""

    parameter: str
    by: Literal["page", "offset", "cursor"] = "page"


class WebSource(Section):
    """`name` is what the stored reviews belong to. It defaults to an alias of the first address.

    Any address may hold a token, so a source is never stored, and its addresses are never shown.
    """

    model_config = ConfigDict(hide_input_in_errors=True)

    name: str = ""
    mode: Mode = "append"
    pages: Addresses = ()
    sitemap: Addresses = ()
    api: Addresses = ()
    match: str = ""
    select: Select = Select()
    paging: Paging | None = None
    scale: Scale | None = None
    date_format: str | None = None
    hosts: Names = ()
    headers_from_env: Variables = Field(default_factory=dict)
    query_from_env: Variables = Field(default_factory=dict)
    contact: str = Field(default="", pattern=r"^[ -~]*$", max_length=200)
    rate: float | None = Field(default=2, gt=0)
    retries: int = Field(default=3, ge=0, le=10)
    timeout_seconds: float = Field(default=30, gt=0, le=600)
    max_pages: int = Field(default=5000, ge=1)
    max_minutes: float = Field(default=60, gt=0, le=1440)
    reread_days: int = Field(default=30, ge=0, le=36500)

    @property
    def addresses(self) -> tuple[str, ...]:
        return self.pages + self.sitemap + self.api

    @property
    def former_name(self) -> str:
        """The name that 0.1.0 stored for this source. It may hold a token: compare it, and never keep it."""
        return self._first_address if self.name == alias(f"//{self._first_address}") else self.name

    @property
    def default_names(self) -> tuple[str, str]:
        """Its name if it had none: today's, and that of 0.1.0, which may hold a token."""
        return alias(f"//{self._first_address}"), self._first_address

    @property
    def former_settings(self) -> str:
        """The JSON under whose hash 0.1.0 stored this source's crawl state. It too may hold a token."""
        return self.model_copy(update={"name": self.former_name}).model_dump_json(exclude={"mode"})

    @property
    def _first_address(self) -> str:
        first = urlsplit(self.addresses[0])
        query = f"?{hashlib.sha256(first.query.encode()).hexdigest()[:8]}" if first.query else ""
        return first.netloc + first.path + query

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KINDS) != 1:
            raise ValueError("give addresses under exactly one of `pages`, `sitemap` and `api`")
        select = self.select
        parts = select.model_dump(exclude={"next", "count"}).values()
        if not self.api and any(parts) and not (select.review and select.rating and select.text):
            raise ValueError("`select` needs CSS selectors for `review`, `rating` and `text`. Add them")
        if self.paging and self.paging.by == "cursor" and not select.next:
            raise ValueError("paging by cursor needs `select: {next: ...}`, to say where the cursor is")
        if not self.name:
            object.__setattr__(self, "name", alias(f"//{self._first_address}"))
        return self


def _by_kind(given: Any) -> Source | WebSource:
    """Chosen here, so that a mistake is reported against one kind of source and not against both."""
    if isinstance(given, str):  # The usual message would quote it.
        raise ValueError("say what this source is, with `file:`, `pages:`, `sitemap:` or `api:` before it")
    keys = given if isinstance(given, dict) else ()
    web = isinstance(given, WebSource) or any(get_close_matches(str(key), KINDS, cutoff=0.8) for key in keys)
    return WebSource.model_validate(given) if web else Source.model_validate(given)


AnySource = Annotated[Source | WebSource, BeforeValidator(_by_kind)]
