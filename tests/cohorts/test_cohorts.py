import numpy as np
import pandas as pd
import pytest

from causal_tasks.cohorts.folds import assign_clusters, content_keys
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.cohorts.remainder import trim_controls
from causal_tasks.stages.estimate import headline
from causal_tasks.stages.label import load_labelled
from causal_tasks.stages.split import clauses

SERVICE = {"name": "service", "keywords": ["waiter"]}
FOOD = {"name": "food", "keywords": ["soup"]}
PESTS = {"name": "pests", "contrast": "mention", "keywords": ["mouse"]}


def drafted(job):
    data = load_labelled(job)
    draft = draft_cohort(data, 0, job.study)
    texts = data.corpus.texts["text"].to_numpy()[draft.members["row"]]
    left = pd.Series(texts).groupby(draft.members["position"]).agg(list).reindex(draft.units.index)
    return draft, draft.units.assign(left=left).join(draft.covariates).set_index("outcome")


def test_the_review_design_takes_the_treatment_from_the_aspect_and_x_from_the_rest(job_of):
    texts = [
        "The waiter was horrible but the soup was great. We sat outside.",
        "The waiter was horrible. The other waiter was wonderful.",
        "The soup was great.",
        "",
        "The waiter was wonderful. Five stars!",
    ]
    draft, units = drafted(
        job_of(pd.DataFrame({"text": texts, "rating": [1, 2, 3, 4, 5]}), aspects=[SERVICE, FOOD])
    )
    assert units["treatment"].to_dict() == {1: 0, 5: 1}
    assert units.loc[1, "left"] == ["the soup was great", "We sat outside"]
    assert units["mentions of food"].to_dict() == {1: 1, 5: 0}
    assert [step.units for step in draft.steps] == [5, 4, 3, 2]


def test_the_entity_design_averages_all_ratings_and_drops_mixed_and_silent_entities(job_of):
    filler = ["We went there on a day " + "very " * 20 + word for word in ("cold", "wet", "hot", "dry")]
    good, bad = "The waiter was wonderful. It rained.", "The waiter was horrible."
    said = {"a": [good, ""], "b": [bad], "mixed": [good, bad], "silent": ["It rained."]}
    rows = [(name, text, 4 if text else 1) for name, own in said.items() for text in filler + own]
    frame = pd.DataFrame([*rows, ("small", good, 2)], columns=["entity", "text", "rating"])
    _, units = drafted(job_of(frame, design="entity", aspects=[SERVICE]))
    assert units[["entity", "treatment"]].to_dict("index") == {
        3.5: {"entity": "a", "treatment": 1},
        4.0: {"entity": "b", "treatment": 0},
    }
    assert sorted(units.loc[3.5, "left"]) == sorted(filler)


@pytest.mark.parametrize("design", ["entity", "history"])
def test_an_entity_whose_labels_are_all_blank_is_not_a_control(job_of, design):
    labels = {
        "treated": [0, 0, 0, 0, None, 1],
        "control": [0] * 6,
        "partly labelled": [None] * 5 + [0],
        "labelled early": [0] * 3 + [None] * 3,
        "blank": [None] * 6,
    }
    rows = [
        (name, f"2020-01-0{day + 1}", f"On day {day} at {name} it was {'very ' * 20}wet.", 1 + day % 5, label)
        for name, own in labels.items()
        for day, label in enumerate(own)
    ]
    frame = pd.DataFrame(rows, columns=["entity", "date", "text", "rating", "seen"])
    draft, units = drafted(job_of(frame, design=design, trim=False, aspects=[PESTS | {"column": "seen"}]))
    # The history design takes its treatment from the later reviews alone.
    early = {"labelled early": 0} if design == "entity" else {}
    expected = {"treated": 1, "control": 0, "partly labelled": 0, **early}
    assert units.set_index("entity")["treatment"].to_dict() == expected
    assert [step.units for step in draft.steps if "not blank" in step.rule] == [len(expected)]


def test_reviews_that_cannot_be_read_are_counted_and_are_never_controls(job_of):
    english = "We had a lovely evening. The room was warm. We will come back."
    foreign = "Wir hatten einen wunderbaren Abend. Das Essen war sehr gut. Wir kommen gerne wieder zurück."
    texts = [english, "We saw a mouse. It was late. We left.", foreign, "", "Five Stars"]
    job = job_of(pd.DataFrame({"text": texts, "rating": [1, 2, 3, 4, 5]}), aspects=[PESTS])
    assert sorted(drafted(job)[1].index) == [1, 2]
    assert clauses(job).reviews == {
        "total": 5,
        "analysed": 2,
        "without_text": 2,
        "other_language": 1,
    }


def test_controls_lose_as_much_text_as_treated_units_of_their_length():
    random = np.random.default_rng(0)
    unit = np.repeat(np.arange(20_000), total := random.integers(1, 7, 20_000))
    removed = random.random(len(unit)) < 0.15
    treatment = (np.bincount(unit, removed) > 0).astype(int)
    lost = np.bincount(
        unit, trim_controls(unit, removed, content_keys(pd.DataFrame({"u": unit})), treatment, 0)
    )
    means = pd.Series(lost).groupby([total, treatment]).mean().unstack()
    assert means[0].to_numpy() == pytest.approx(means[1].to_numpy(), abs=0.06)


def test_new_reviews_leave_the_old_ones_in_their_folds():
    def folds(count):
        entity = pd.Series(np.arange(count) // 3).astype("str")
        return assign_clusters(entity, content_keys(entity.to_frame()), np.arange(count) % 2, 0).fold

    assert (folds(900)[:600] == folds(600)).all()
    assert (folds(600).reshape(-1, 3).std(1) == 0).all()


def test_one_dominant_entity_means_clustering_by_review():
    entity = pd.Series(np.r_[np.zeros(300), np.arange(700)]).astype("str")
    assert assign_clusters(entity, content_keys(entity.to_frame()), np.arange(1000) % 2, 0).within


@pytest.mark.parametrize("design", ["review", "entity"])
def test_a_mention_planted_at_random_has_no_effect(job_of, by_school, design):
    """Unhappy reviewers write more here, and unpopular schools get more reviews, so size is a confounder."""
    random = np.random.default_rng(5)
    reviews = by_school.reviews
    liked = reviews.groupby("entity")["rating"].transform("mean")
    reviews = reviews[(liked < liked.median()) | (reviews.groupby("entity").cumcount() < 7)]
    padded = reviews["text"] + np.where(reviews["rating"] < 3, " We visited in May. We took the bus.", "")
    tags = [f"tag{letter}" for letter in "abcdef"]
    chance = 0.06 if design == "review" else 0.015

    def marked(sentence):
        return " ".join([*(tag for tag in tags if random.random() < chance), sentence])

    frame = reviews.assign(text=[". ".join(map(marked, text.split(". "))) for text in padded])
    aspects = [{"name": tag, "contrast": "mention", "keywords": [tag]} for tag in tags]
    job = job_of(frame, design=design, aspects=aspects)
    effects = [headline(job, tag).to_dict() for tag in tags]
    scores = np.array([effect["estimate"] / effect["std_error"] for effect in effects])
    assert np.abs(scores).max() < 3
    assert abs(scores.mean()) < 1.1
    assert np.mean([effect["naive"] for effect in effects]) < -0.05
