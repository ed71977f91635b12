"""Plays runs of one study's DAGs, and writes what each did. A script, to keep Airflow out of pytest.

A step may give the form's `conf`, files to `copy` first, a stage that is to `crash`, and an `edit` to the
study made mid-run. It may set `env`, and have another process start `pruning` at the last task.
With WHYSTARS_PODS, a pod is a child process, and this process cannot import torch.
"""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from runpy import run_path
from shutil import copyfile
from types import SimpleNamespace
from unittest.mock import patch

from causal_tasks.bundle import folder
from causal_tasks.home.manifests import snapshot_ids
from causal_tasks.home.reports import pointer_of
from causal_tasks.runners import single
from causal_tasks.store import open_store
from causal_tasks.study import load_study
from causal_tasks.upkeep import prune as retention

path, home, steps = Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
study, store, alerts = load_study(path), open_store(home), path.with_name("alerts.jsonl")
run_path(folder("dags") / "run_once.py")["embed_airflow"](path, store, 0)
notifier = {"class": "whystars_alerts.FileNotifier", "arguments": {"path": str(alerts)}}
os.environ.setdefault("WHYSTARS_NOTIFIER", json.dumps(notifier))
if os.environ.get("WHYSTARS_PODS"):
    run_path(Path(__file__).with_name("without_torch.py"))

from airflow.dag_processing.dagbag import DagBag  # noqa: E402
from airflow.jobs.job import Job  # noqa: E402
from airflow.models.asset import AssetEvent  # noqa: E402
from airflow.models.pool import Pool  # noqa: E402
from airflow.sdk.api.datamodels._generated import DagRunType  # noqa: E402
from airflow.utils.db import upgradedb  # noqa: E402
from airflow.utils.session import create_session  # noqa: E402

upgradedb()
dags = DagBag(folder("dags")).dags
pod_runner = sys.modules["whystars_operator"].PodRunner
real_stage, real_operator, real_prune = single.run_stage, pod_runner.operator, retention.prune
OTHER_PRUNE = "leases/prune/other.json"


def child_process(runner, stage, id):
    (container,) = real_operator(runner, stage, id).pod_template_dict["spec"]["containers"]
    command = [Path(sys.executable).with_name(*container["command"]), *container["args"]]
    seen["pods"].append(stage)
    return SimpleNamespace(execute_sync=lambda _: subprocess.run(command, check=True), remote_pod=None)


def watched_stage(stage, *arguments, **options):
    if stage == step.get("crash"):
        raise RuntimeError("crashed")
    if stage == "validate" and "edit" in step:
        path.write_text(step["edit"])
    result = real_stage(stage, *arguments, **options)
    if stage == "report":
        seen["report"] = result
    if stage == "alerts" and step.get("pruning"):
        store.write(OTHER_PRUNE, b"")
    return result


def watched_prune(*arguments, **options):
    done = real_prune(*arguments, **options)
    seen["kept"] = done.kept
    return done


def note_error(context):
    seen["error"] = str(context["exception"])


pod_runner.operator, single.run_stage, retention.prune = child_process, watched_stage, watched_prune
played, original = {}, path.read_text()
for name, step in steps.items():
    seen = played[name] = {"pods": []}
    alerts.write_text("")
    path.write_text(original)
    for source, target in step.get("copy", {}).items():
        copyfile(path.with_name(source), path.with_name(target))
    dag = dags[f"whystars_{study.name}{step.get('dag', '')}"]
    for task in dag.tasks:
        task.on_failure_callback = [note_error]
    with patch.dict(os.environ, step.get("env", {})):
        run = dag.test(run_conf=step.get("conf"))
    store.delete([OTHER_PRUNE])
    seen["state"] = run.state
    seen["ran"] = sorted(each.task_id for each in run.get_task_instances() if each.state == "success")
    with create_session() as session:
        seen["assets"] = [event.extra["snapshot"] for event in session.query(AssetEvent)]
    seen["published"], seen["snapshots"] = pointer_of(store, study.name), snapshot_ids(store, study)
    seen["alerts"] = [json.loads(line) for line in alerts.read_text().splitlines()]

# Only a scheduler makes backfills and pools, so these call what it would.
Job()
played["pool"] = {"slots": Pool.get_pool("whystars_gpu").slots}
step, pushed = {}, {}
backfill = SimpleNamespace(run_type=DagRunType.BACKFILL, logical_date=datetime.now(UTC), conf={})
context = {"dag_run": backfill, "ti": SimpleNamespace(xcom_push=pushed.update)}
played["backfill"] = dags[f"whystars_{study.name}"].get_task("ingest").work(store, context)
path.with_name("played.json").write_text(json.dumps(played))
