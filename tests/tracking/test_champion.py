import numpy as np
import pandas as pd
import pytest

from causal_tasks.results.effect import Check, Effect
from causal_tasks.tracking import Champion
from causal_tasks.tracking.champion import decide

PASSED = Effect("service", "ok", estimate=0.1, checks=[Check("balance", "warn", "")])


def units(keys, error, **changed):
    keys = np.array(keys, dtype=np.uint64)
    return pd.DataFrame(
        {"key": keys, "treatment": keys % 2, "outcome": 3.0, "squared_error": error} | changed
    )


@pytest.fixture
def champion(tmp_path):
    units(range(100), 1.0).to_parquet(tmp_path / "held_out")
    return Champion("1", "b", tmp_path / "held_out")


@pytest.mark.parametrize(("error", "promoted"), [(0.9, True), (1.0, True), (1.01, False)])
def test_the_error_must_be_no_worse(champion, error, promoted):
    assert decide(PASSED, "b", units(range(100), error), champion).promoted == promoted


def test_a_failed_check_bars_even_the_first_or_a_better_model(champion):
    failed = Effect("service", "ok", estimate=5.0, checks=[Check("leakage", "fail", "")])
    for rival in (None, champion):
        decision = decide(failed, "b", units(range(100), 0.0), rival)
        assert (decision.promoted, "leakage" in decision.reason) == (False, True)
    assert decide(PASSED, "b", units(range(100), 9.0), None).promoted


@pytest.mark.parametrize("unlike", [{"keys": range(500, 540)}, {"outcome": 4.0}, {"treatment": [1, 0] * 20}])
def test_units_that_are_new_or_relabelled_neither_help_nor_harm(champion, unlike):
    for alike, others, promoted in [(1.1, 0.0, False), (0.9, 50.0, True)]:
        held_out = pd.concat(
            [units(range(40, 100), alike), units(**{"keys": range(40), **unlike}, error=others)]
        )
        decision = decide(PASSED, "c", held_out, champion)
        assert (decision.promoted, "on 60 shared units" in decision.reason) == (promoted, True)


@pytest.mark.parametrize("keys", [range(55, 200), range(30), range(0, 100, 2), range(500, 600)])
def test_the_champion_stays_when_too_few_units_are_shared(champion, keys):
    decision = decide(PASSED, "c", units(keys, 0.0), champion)
    assert (decision.promoted, "too few" in decision.reason) == (False, True)


def test_an_earlier_snapshot_or_a_champion_without_records_moves_nothing(champion):
    assert not decide(PASSED, "a", units(range(100), 0.0), champion).promoted
    assert not decide(PASSED, "c", units(range(100), 0.0), Champion("1", "", None)).promoted
