import csv
import io
import json
from dataclasses import replace

import pandas as pd
import pytest
from pydantic import TypeAdapter

from causal_tasks.errors import InputError
from causal_tasks.report.exports import effects_csv, effects_json
from causal_tasks.results.analysis import Analysis


def renamed(analysis, name):
    return replace(analysis, effects=[replace(analysis.effects[2], aspect=name, reason=name)])


def test_numbers_stay_numbers_and_missing_ones_are_empty(analysis):
    table = pd.read_csv(io.StringIO(effects_csv(analysis)), index_col="aspect")
    assert table.estimate.dropna().to_dict() == {"service": 1.0, "pests": -0.5}
    assert table.reason["parking"] == "Only 7 reviews are negative."


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t=1", "a;=1", "a\n=1", 'a;"=1'])
def test_no_cell_can_start_a_formula(analysis, name, delimiter):
    rows = csv.reader(io.StringIO(effects_csv(renamed(analysis, name)), newline=""), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


def test_a_stored_result_with_a_retired_key_still_opens(analysis):
    stored = json.loads(effects_json(analysis))
    stored["narration"]["replaced_share"] = 0.0
    assert TypeAdapter(Analysis).validate_python(stored).narration == analysis.narration


def test_a_misspelt_aspect_is_refused_with_the_nearest(analysis):
    with pytest.raises(InputError, match="Did you mean 'service'"):
        analysis.effect("servise")


def test_ordinary_names_are_left_alone(analysis):
    name = 'check-in, "café" + bar'
    assert next(csv.DictReader(io.StringIO(effects_csv(renamed(analysis, name)))))["aspect"] == name


def test_json_is_versioned_and_keeps_names_exact(analysis):
    found = json.loads(effects_json(renamed(analysis, "=1+1")))
    assert (found["format"], found["snapshot"]) == (1, "snap0123")
    assert (found["effects"][0]["aspect"], found["effects"][0]["estimate"]) == ("=1+1", None)
