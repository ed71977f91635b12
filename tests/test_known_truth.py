"""The default models, from the hub, on simulated reviews."""

import numpy as np

from causal_tasks import analyze
from causal_tasks.simulate.schools import simulate_schools


def told_the_traits(simulation, aspect):
    """The gap within each combination of hidden traits, which shares the sample's luck with any estimator."""
    rows = simulation.states.assign(rating=simulation.reviews["rating"].to_numpy())
    rows = rows[(simulation.labels[aspect] != "absent").to_numpy() | (aspect == "bullying")]
    means = rows.groupby(["buildings", "teachers", aspect])["rating"].mean().unstack()
    return np.average(means[True] - means[False], weights=rows.groupby(["buildings", "teachers"]).size())


def test_the_defaults_do_as_well_as_knowing_the_hidden_traits(tmp_path):
    simulation = simulate_schools(100, seed=3, level="review", reviews_per_school=20)
    analysis = analyze(simulation.reviews, home=tmp_path)
    assert {effect.aspect for effect in analysis.effects} == set(simulation.truth)
    for effect in analysis.effects:
        assert (
            abs(effect.estimate - told_the_traits(simulation, effect.aspect)) < 2.5 * effect.std_error < 0.15
        )
        assert effect.explanation.terms["g+"]
    truth = np.array([simulation.truth[effect.aspect] for effect in analysis.effects])
    ours, naive = np.array([(effect.estimate, effect.naive) for effect in analysis.effects]).T
    assert np.abs(ours - truth).mean() < np.abs(naive - truth).mean() / 5
