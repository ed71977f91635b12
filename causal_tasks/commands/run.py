"""`whystars run` and `whystars demo`: the whole job."""

from argparse import Namespace

from causal_tasks.commands.arguments import Printed
from causal_tasks.report.terminal import format_analysis
from causal_tasks.runners.local import run as run_study
from causal_tasks.simulate.demo import running_demo
from causal_tasks.study import load_study


def run(given: Namespace) -> Printed:
    analysis = run_study(given.study, given.store, as_of=given.as_of, accept=given.accept)
    return analysis.to_dict(), format_analysis(analysis)


def demo(given: Namespace) -> Printed:
    with running_demo(given.store.local("demo")) as prepared:
        analysis = run_study(load_study(prepared.study, model=given.model), given.store)
    return {**analysis.to_dict(), "truth": prepared.truth}, format_analysis(analysis, prepared.truth)
