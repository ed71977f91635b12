import pandas as pd
import pytest

from causal_tasks.quality.gate import run_gate
from causal_tasks.study import Study

GOOD = pd.DataFrame(
    {
        "review_id": ["a", "b"],
        "entity": None,
        "date": pd.to_datetime(["2020-01-01", None]),
        "rating": [1.0, 4.5],
        "length": [9, 0],
        "language": "und",
    }
)


@pytest.mark.parametrize(
    ("reviews", "failed"),
    [
        (GOOD, []),
        (GOOD.assign(date=pd.NaT), []),
        (GOOD[:0], ["not_empty"]),
        (GOOD.drop(columns="rating"), ["schema"]),
        (GOOD.assign(review_id="a"), ["unique_ids"]),
        (GOOD.assign(review_id=["a", None]), ["review_id_filled"]),
        (GOOD.assign(rating=[1.0, 6.0]), ["rating_range"]),
        (GOOD.assign(date=pd.Timestamp(1900, 1, 1)), ["date_range"]),
        (GOOD.assign(rating=5.0), ["ratings_vary"]),
        (GOOD.assign(length=0), ["has_text"]),
        (GOOD.assign(language="de"), ["language"]),
    ],
)
def test_each_fault_fails_its_own_check_and_no_other(reviews, failed):
    checks, _ = run_gate(Study(name="inn"), reviews, pd.DataFrame(), (1, 5))
    assert [check.name for check in checks if not check.passed] == failed
