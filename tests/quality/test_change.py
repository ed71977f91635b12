from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from causal_tasks.errors import InputError
from causal_tasks.home.reports import published
from causal_tasks.ingest.merge import replay
from causal_tasks.quality.change import OUTLINED, measure_change, outline
from causal_tasks.snapshots.gate import validate
from causal_tasks.store import open_store
from causal_tasks.study import load_study

SPAM = "Visit our wonderful shop today for the very best offers in town"


@pytest.fixture
def nights(by_review):
    reviews = by_review.reviews.sample(frac=1, random_state=0, ignore_index=True).assign(language="en")
    return reviews[:1500], reviews[1500:1700]


def outlined(reviews):
    """Through the real query, as one stored part."""
    with TemporaryDirectory() as folder:
        stored = reviews.assign(identity=reviews["review_id"], version="1", sequence=1, source="file")
        stored.to_parquet(part := Path(folder, "part.parquet"), index=False)
        return outline(replay([part], OUTLINED), (1, 5), ("en",))


def out_of_range(now, before):
    measures = measure_change(outlined(now), outlined(before))
    return [each.name for each in measures if not each.low <= each.value <= each.high]


@pytest.mark.parametrize(
    ("tonight", "failed"),
    [
        (lambda old, new: [old, new], []),
        (lambda old, new: [old[20:], new[:5]], []),
        (lambda old, new: [old[:700], old.nlargest(2, "date")], ["volume"]),
        (lambda old, new: [old.sort_values("date")[:1400]], ["lost_newest"]),
        (lambda old, new: [old, new.assign(rating=1)], ["rating_mix"]),
        (lambda old, new: [old, new[:15].assign(rating=1)], ["rating_mix"]),
        (lambda old, new: [old.sort_values("rating")[280:], new], ["lost_ratings"]),
        (lambda old, new: [old, new.assign(text=new["text"].str[:25])], ["text_length"]),
        (lambda old, new: [old, new.assign(language="de")], ["new_language"]),
        (lambda old, new: [old, new[:170], new[170:].assign(text=SPAM)], ["copies"]),
        (lambda old, new: [old, old.assign(review_id=old["review_id"] + "x")], ["copies"]),
    ],
)
def test_each_change_fails_its_own_check_and_no_other(nights, tonight, failed):
    assert out_of_range(pd.concat(tonight(*nights)), nights[0]) == failed


def test_ordinary_nights_of_any_size_pass(by_review):
    reviews = by_review.reviews.sort_values("date").assign(language="en")
    sizes = [40, 75, 110, 300, 330, 331, 1200, 1235, len(reviews)]
    assert not any(out_of_range(reviews[:now], reviews[:before]) for before, now in pairwise(sizes))


def test_a_failed_gate_keeps_the_last_good_results_until_the_change_is_accepted(whystars, nights):
    old, new = nights
    Path("study.yaml").write_text(
        "sources: [{file: reviews.csv}]\nmodel: words\n"
        "aspects: [{name: b, contrast: mention, keywords: bully}]"
    )

    def night(*parts):
        pd.concat(parts).to_csv("reviews.csv", index=False)
        return whystars("run", "study.yaml", "--json")

    first = night(old).json
    for count in (150, 200):
        # The second bad night is still held against the good one, not against the first bad one.
        failed = night(old, new[:count].assign(rating=1))
        assert failed.code == 2
        assert f"against snapshot 000001. From lowest to highest, the {count} new" in failed.err
        assert published(open_store(), load_study("study.yaml").name).report == first["report"]
    assert "whystars validate STUDY --snapshot 000003 --accept" in failed.err
    assert whystars("validate", "study.yaml", "--snapshot", "000003", "--accept", "--json").json["passed"]
    assert whystars("run", "study.yaml", "--json").json["snapshot"] == "000003"


def test_a_fault_that_is_no_change_cannot_be_accepted(job_of):
    job = job_of(pd.DataFrame({"rating": [5, 5], "text": "Fine"}))
    with pytest.raises(InputError, match="same rating") as failure:
        validate(job.study, job.store, job.snapshot, accept=True)
    assert "--accept" not in str(failure.value)


def test_a_studys_own_expectations_run_and_the_docs_quote_cells_as_text(job_of):
    hostile = '<img src="http://127.0.0.1:9/x" onerror="alert(1)"><script>alert(1)</script>'
    frame = pd.DataFrame({"rating": [1, 5, 4], "text": "Fine", "region": ["north", "south", hostile]})
    own = [
        {"type": "expect_column_mean_to_be_between", "column": "rating", "min_value": 3},
        {"type": "expect_column_values_to_be_in_set", "column": "region", "value_set": ["north", "south"]},
    ]
    job = job_of(frame, segments=["region"], quality={"expectations": own})
    with pytest.raises(InputError, match="expect_column_values_to_be_in_set on region fails: 1 reviews"):
        validate(job.study, job.store, job.snapshot)
    page = BeautifulSoup(
        Path(validate(job.study, job.store, job.snapshot, accept=True).docs).read_text(), "html.parser"
    )
    assert "values must belong to this set" in page.text
    assert not page.select("script, img, link, [src], [href], [onerror]")


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"type": "expect_column_values_to_be_uniqe", "column": "text"}, "Did you mean"),
        ({"type": "expect_column_values_to_be_unique", "column": "txt"}, "Did you mean 'text'"),
        ({"type": "expect_column_values_to_be_unique", "colum": "text"}, "wrong argument"),
    ],
)
def test_a_misspelt_expectation_is_refused_with_the_cause(job_of, own, message):
    job = job_of(pd.DataFrame({"rating": [1, 5], "text": "Fine"}), quality={"expectations": [own]})
    with pytest.raises(InputError, match=message):
        validate(job.study, job.store, job.snapshot)
