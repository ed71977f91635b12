"""What is known of a word before any review is read. Words are in lower case, and nothing is downloaded."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module

from faker.providers import person
from faker.providers.address.en import Provider as Places
from faker.providers.address.en_US import Provider as States
from simplemma.strategies.dictionaries import DefaultDictionaryFactory
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_ENGLISH = ("en_US", "en_GB")
# First names that are far more often something else.
SELDOM_NAMES = frozenset({"april", "may", "june", "august", "will"})
_CAPITALISED = (
    "monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays "
    "saturdays sundays mon tue tues wed thu thur thurs fri january february march july september october "
    "november december feb apr aug sep sept oct nov dec christmas xmas easter thanksgiving halloween "
    "american americans european europeans asian african british english french german spanish italian greek "
    "dutch irish chinese japanese korean indian mexican thai russian arabic latin canadian australian "
    "america europe asia africa caribbean dont didnt doesnt isnt wasnt wont im ive hes shes theres youll ok"
)


@cache
def never_names() -> frozenset[str]:
    """Function words, and those whose capital is for the calendar, a country or a language."""
    places = {name.lower() for name in (*Places.countries, *States.states)}
    return frozenset(
        {*ENGLISH_STOP_WORDS, *_CAPITALISED.split(), *places} - listed_names("first", True) - SELDOM_NAMES
    )


@cache
def listed_names(part: str, english: bool) -> frozenset[str]:
    """The "first" or "last" names of Faker's English locales, or of all of them."""
    locales = _ENGLISH if english else [module.name for module in pkgutil.iter_modules(person.__path__)]
    providers = [import_module(f"{person.__name__}.{locale}").Provider for locale in locales]
    lists = (getattr(provider, f"{part}_names") for provider in providers)
    return frozenset(
        name.lower() for names in lists if not isinstance(names, property) for name in names if len(name) > 1
    )


def is_listed(word: str) -> bool:
    return word in listed_names("first", False) or word in listed_names("last", False)


def is_ordinary(word: str, languages: tuple[str, ...]) -> bool:
    """Whether a dictionary has it as something other than a proper noun."""
    if any(_dictionary(language).get(word, "").islower() for language in ("en", *languages)):
        return True
    return "de" in languages and word.title() in _dictionary("de") and not is_listed(word)  # A German noun.


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    """From each form of a word to its lemma."""
    try:
        return DefaultDictionaryFactory().get_dictionary(language)
    except ValueError:
        return {}
