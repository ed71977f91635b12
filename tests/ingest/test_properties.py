import io
from datetime import datetime, timedelta, timezone
from unittest.mock import patch

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_tasks.errors import InputError
from causal_tasks.ingest import delimited
from causal_tasks.ingest.dates import dates
from causal_tasks.ingest.ratings import ratings

seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)
moments = st.datetimes(datetime(1975, 1, 1), datetime(2068, 1, 1)).map(lambda at: at.replace(microsecond=0))


@seeded
@given(
    tenths=st.integers(0, 100),
    mark=st.sampled_from(".,"),
    spelling=st.sampled_from(["{}", " {} ", "{} Stars", "{}/10", "{} / 10", "Rated {} out of 10 stars"]),
)
def test_a_rating_survives_any_spelling(tenths, mark, spelling):
    rating, _, top = ratings(pd.Series([spelling.format(f"{tenths / 10:g}".replace(".", mark))])).iloc[0]
    assert rating == tenths / 10
    assert top == 10 if "10" in spelling else pd.isna(top)


@seeded
@given(moments, st.integers(-48, 56))
def test_a_moment_survives_any_zone_and_spelling(moment, quarters):
    local = moment.replace(tzinfo=timezone(timedelta())).astimezone(
        timezone(timedelta(minutes=15 * quarters))
    )
    spellings = [
        local.isoformat(),
        f"{local:%a, %d %b %Y %H:%M:%S %z}",
        f"{moment:%B %d, %Y %I:%M:%S %p}",
        f"{local.timestamp():.0f}",
        f"{local.timestamp():.0f}000",
    ]
    assert dates(pd.Series(spellings)).tolist() == [moment] * len(spellings)


@seeded
@given(st.lists(moments, min_size=1, max_size=4), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%y"]))
def test_day_and_month_are_right_or_asked_for(days, spelling):
    written, truth = pd.Series([f"{day:{spelling}}" for day in days]), [day.date() for day in days]
    assert dates(written, spelling).dt.date.tolist() == truth
    try:
        found = dates(written)
    except InputError:
        assert all(day.day <= 12 for day in days)
    else:
        assert found.dt.date.tolist() == truth


def as_read(text):
    try:
        frame, overlong = delimited.read_delimited(io.StringIO(text))
    except InputError as error:
        return str(error)
    return frame.to_csv(na_rep="null"), overlong


cells = st.sampled_from(["", "a", "b", "é", '""', '"x\n,""y"""', '" "', " a", '5" nail', '"a" b', '"open'])
lines = st.lists(cells, min_size=2, max_size=2) | st.lists(cells, max_size=3)


@settings(seeded, max_examples=200)
@given(st.lists(lines.map(",".join), max_size=8), st.integers(1, 40))
def test_arrow_reads_any_block_as_the_csv_module_reads_the_whole(lines, size):
    text = "\n".join(["a,b", "1,2", *lines])
    with patch.object(delimited, "_regular", return_value=None):
        whole = as_read(text)
    with patch.object(delimited, "BLOCK_CHARACTERS", size):
        assert as_read(text) == whole
