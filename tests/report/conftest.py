import pytest

from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Check, Effect, Estimate, Explanation, Segment, Step, Term, Verdict
from causal_tasks.results.examples import Examples, Highlight, Quote
from causal_tasks.results.trend import MapInWords


@pytest.fixture
def analysis():
    """Two estimated aspects, the first with every optional part, and one that is too thin."""
    heads = ("g+", "g-", "Q0+", "Q0-", "Q1+", "Q1-")
    service = Effect(
        "service",
        "ok",
        contrast="polarity",
        n_treated=1200,
        n_control=340,
        naive=2.0,
        estimate=1.0,
        std_error=0.1,
        ci_low=0.8,
        ci_high=1.2,
        stars_at_stake=0.21,
        affected=0.2,
        verdict=Verdict("tentative", "Take this figure with care."),
        checks=[Check("balance", "warn", "The groups still differ in length.")],
        examples=Examples(
            [Quote("Our waiter was a delight", "positive", 5)],
            [Quote("Nobody took our order", "negative", 1)],
            [Quote("The waiter wore green", "positive", 3)],
            [Highlight("+", [("A ", False), ("lovely", True), (" terrace", False)])],
        ),
        over_time=[
            Segment("period", "2023", 700, 0.9, 0.6, 1.2),
            Segment("period", "2024", 9, reason="too few"),
            Segment("period", "2025", 831, 1.1, 0.8, 1.4),
        ],
        spread={"treated": [0, 200, 1000], "control": [300, 40, 0]},
        segments=[
            Segment("region", "north", 900, 1.13, 0.91, 1.35),
            Segment("region", "isles", 12, reason="Only 3 of its reviews are negative."),
        ],
        estimators={"q_only": Estimate(1.44), "aipw_calibrated": Estimate(1.17, 0.1, 0.97, 1.37)},
        diagnostics={"treatment_accuracy": 0.8312},
        cohort=[Step("Reviews with text", 5678), Step("that praise or fault it", 1540)],
        notes=["A fifth of the units have a propensity near 1."],
        explanation=Explanation({head: [Term(f"word{head}", 1.0)] for head in heads}, {"g": 0.012}),
    )
    pests = Effect(
        "pests",
        "ok",
        contrast="mention",
        n_treated=80,
        n_control=5000,
        naive=-1.5,
        estimate=-0.5,
        std_error=0.15,
        ci_low=-0.8,
        ci_high=-0.2,
        stars_at_stake=0.01,
    )
    parking = Effect(
        "parking",
        "not_estimable",
        reason="Only 7 reviews are negative.",
        contrast="polarity",
        n_treated=40,
        n_control=7,
    )
    return Analysis(
        study="bistros",
        snapshot="snap0123",
        key="key4567",
        version="9.8.7",
        design="review",
        model="words",
        question="How much does each aspect move one reviewer's rating?",
        effects=[service, pests, parking],
        reviews={"total": 6000, "analysed": 5678, "without_text": 300, "other_language": 22},
        settings={"alpha": 0.5, "aspects": [{"name": "service", "keywords": ["waiter", "wait staff"]}]},
        notes=["The restaurants pack covers these reviews best."],
        narration=MapInWords(["Good service lifts the rating."]),
    )
