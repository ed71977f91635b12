"""`whystars audit`."""

from argparse import Namespace
from dataclasses import asdict

from causal_tasks.commands.arguments import Printed
from causal_tasks.report.terminal import format_checks
from causal_tasks.report.wording import printable
from causal_tasks.runners.local import open_job
from causal_tasks.stages.audit import audit as run_audit


def audit(given: Namespace) -> Printed:
    found = run_audit(open_job(given.study, given.store, as_of=given.as_of), given.draws)
    parts = [f"Planted in {found.units:,} units of snapshot {found.snapshot}:\n{format_checks(found.checks)}"]
    parts += [
        f"{printable(name)}:\n{format_checks(checks)}" for name, checks in found.aspects.items() if checks
    ]
    return asdict(found), "\n\n".join([*parts, "From the next run on, verdicts include these checks."])
