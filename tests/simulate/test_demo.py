from causal_tasks.simulate.demo import running_demo
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import load_study


def test_the_demo_scrapes_the_simulated_reviews_and_a_rerun_changes_nothing(tmp_path):
    store, nights = open_store(tmp_path), []
    for _ in range(2):
        with running_demo(tmp_path / "demo", schools=60) as demo:
            study = load_study(demo.study)
            nights.append(ingest(study, store))
    assert [night.changed for night in nights] == [True, False]
    columns = ["review_id", "entity", "rating", "text", "school_type"]
    scraped = load_reviews(store, study, nights[0].snapshot).rename(
        columns={"field:school_type": "school_type"}
    )
    assert scraped[columns].to_numpy().tolist() == simulate_schools(60).reviews[columns].to_numpy().tolist()
