"""Stage: the refits that stand beside an aspect's effect, as baselines, placebos and other designs."""

from functools import partial

from causal_tasks.cohorts import placebos
from causal_tasks.fitting.refits import comparison, for_refits, refitted
from causal_tasks.home.artifacts import Output
from causal_tasks.results.effect import Comparison, Effect, Refits
from causal_tasks.stages.cohort import require_cohort, study_for
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import load_labelled
from causal_tasks.stages.split import clauses

# In a large study a refit takes a subsample with this many clauses, but keeps this many units in each arm.
# A refit that a check judges needs a larger subsample than one that is only shown beside the effect.
SHOWN, JUDGED = (150_000, 200), (600_000, 5_000)
BASELINE_UNITS = 10_000
_BASELINES = {"placebo": placebos.marked_sentences, "any_remark": placebos.random_remarks}


def compute(job: Job, aspect: str) -> Output:
    require_cohort(job, aspect)
    index, study, data = job.index_of(aspect), for_refits(study_for(job, aspect)), load_labelled(job)
    design, polar = study.design, job.aspects[index].contrast == "polarity"
    again = partial(refitted, vectors=load_vectors(job), index=index)
    names = list(_BASELINES) if polar else ["placebo"]
    # Aspects run in parallel. Every other one takes the baselines in reverse, so both are fitted at once.
    shared = {name: _baseline(job, name) for name in names[:: -1 if index % 2 else 1]}
    own: dict[str, Effect] = {}
    if design == "review" and not polar and study.trim:
        own["length_rule"] = again(data, study=study.model_copy(update={"trim": False}), size=JUDGED)
    if design != "review":
        own["same_ratings"] = again(placebos.same_ratings(data, index, study.seed), study=study, size=JUDGED)
    if design != "review" and clauses(job).dated:
        history = study.model_copy(update={"design": "history"})
        if design == "entity":
            own["history"] = again(data, study=history, size=SHOWN)
        own["other_reviews"] = again(data, study=history, size=SHOWN, others_only=True)
    found = {name: shared[name] for name in names} | {
        name: comparison(name, each) for name, each in own.items()
    }
    return Output(Refits(comparisons=found))


def _baseline(job: Job, name: str) -> Comparison:
    """A baseline does not depend on the aspect, so it is fitted once for all of them."""
    study = for_refits(job.study)
    small = study.model_copy(update={"subsample": min(study.subsample or BASELINE_UNITS, BASELINE_UNITS)})

    def fit() -> Output:
        planted = _BASELINES[name](load_labelled(job), study.design, study.seed)
        return Output(comparison(name, refitted(planted, load_vectors(job), -1, small, SHOWN)))

    inputs = [name, job.artifact("label").key, job.settings_of("cohort"), job.settings_of("refit")]
    return job.stored("baseline", [*inputs, job.versions(job.code("refit"))], fit).result(Comparison)
