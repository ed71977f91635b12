"""The default models, from the hub, on simulated reviews."""

from causal_tasks import analyze
from causal_tasks.simulate.schools import simulate_schools


def test_the_defaults_find_the_truth_that_the_naive_gaps_miss(tmp_path):
    simulation = simulate_schools(100, seed=3, level="review", reviews_per_school=20)
    analysis = analyze(simulation.reviews, home=tmp_path)
    assert {effect.aspect for effect in analysis.effects} == set(simulation.truth)
    for effect in analysis.effects:
        truth = simulation.truth[effect.aspect]
        assert abs(effect.estimate - truth) < 3 * effect.std_error < 0.35
        assert abs(effect.naive - truth) > 0.15
        assert effect.explanation.terms["g+"]
