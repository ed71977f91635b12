import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest import roles
from causal_tasks.ingest.covariates import propose_covariates
from causal_tasks.ingest.names import find_column
from causal_tasks.study.sources import Columns

CELLS = {"rating": ["5", "2"], "date": ["2024-03-13", "2024-03-14"], "entity": ["a", "a"]}
EXPORTS = [
    Columns(
        entity="Package Name",
        rating="Star Rating",
        title="Review Title",
        text="Review Text",
        date="Review Submit Date and Time",
    ),
    Columns(
        entity="asin",
        rating="overall",
        title="summary",
        text="reviewText",
        date="unixReviewTime",
        author="reviewerID",
    ),
    Columns(id="review_id", entity="business_id", rating="stars", text="text", date="date", author="user_id"),
    Columns(rating="score", text="content"),
]


def recognise(frame, given):
    return roles.recognise(frame, given).columns


def table(**names):
    """Two rows under these names, each column holding what suits the role that is given for it."""
    return pd.DataFrame(
        {name: CELLS.get(role, ["All was well here", "Not so"]) for name, role in names.items()}
    )


@pytest.mark.parametrize("export", EXPORTS)
def test_known_exports_need_no_mapping(export):
    named = {name: role for role, name in export.model_dump(exclude_none=True).items()}
    assert recognise(table(**{"Developer Reply Text": "text"}, **named), Columns()) == export


def test_pros_and_cons_are_the_text():
    found = recognise(table(Rating="rating", Cons="text", Pros="text"), Columns())
    assert (found.text, found.pros, found.cons) == (("Pros", "Cons"), "Pros", "Cons")


def test_the_study_overrides_recognition_and_can_switch_a_role_off():
    frame = pd.DataFrame(columns=["id", "rating", "My Mark", "text"])
    found = recognise(frame, Columns(id="", rating="my_mark"))
    assert (found.id, found.rating) == ("", "My Mark")
    assert recognise(frame, found) == found


def test_a_misspelt_or_doubled_column_is_refused():
    with pytest.raises(InputError, match="Did you mean 'cuisine'"):
        find_column(["cuisine", "rating"], "cusine")
    with pytest.raises(InputError, match="2 columns"):
        recognise(pd.DataFrame(columns=["rating", "rating", "text"]), Columns())


def test_only_traits_of_the_entity_are_proposed():
    entity = pd.Series(range(60)) // 3
    trait = (entity % 2).map({0: "north", 1: "south"})
    frame = pd.DataFrame({"entity": entity, "rating": 3, "text": "", "region": trait, "rooms": entity % 5})
    frame = frame.assign(
        owner_name=trait, chainId=trait, food=["tasty", "bland"] * 30, street=entity.map(hex)
    )
    assert propose_covariates(frame, Columns(entity="entity", rating="rating", text="text")) == ["region"]
