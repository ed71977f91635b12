"""The command that applies the retention rule."""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from causal_tasks.commands.arguments import Printed
from causal_tasks.upkeep import prune as retention


def prune(given: Namespace) -> Printed:
    done = retention.prune(given.study, given.store, given.keep_days, given.keep_last, given.dry_run)
    reasons = ", ".join(f"{count} {reason}" for reason, count in Counter(done.kept.values()).items())
    lines = [
        f"{'Would delete' if done.dry_run else 'Deleted'} {done.freed_bytes / 1e6:,.1f} MB:",
        f"  models and other artifacts  {done.artifacts:,}",
        f"  cached vectors and tones    {done.cached_rows:,}",
        f"  MLflow runs                 {done.runs:,}",
        f"Snapshots whose work is kept: {reasons}. Every snapshot's reviews are kept.",
    ]
    return asdict(done), "\n".join(lines)
