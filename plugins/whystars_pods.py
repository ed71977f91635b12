"""A stage in a Kubernetes pod. The provider is imported only when a pod is made."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from causal_tasks.errors import InputError
from causal_tasks.runners.orders import Order, placed, reply_to
from causal_tasks.store import Store
from causal_tasks.study import read_settings
from causal_tasks.study.section import Section

USER = 10001
GPU = "nvidia.com/gpu"
KILLED = 137


class PodFailed(RuntimeError):
    """A failure that another try may get past."""


class Pods(Section):
    """The file that WHYSTARS_PODS names."""

    image: str
    namespace: str | None = None
    gpus: int = Field(default=1, ge=0)
    cpu: str = "2"
    memory: str = "8Gi"
    node_selector: dict[str, str] = Field(default_factory=dict)
    tolerations: tuple[dict[str, Any], ...] | None = None
    service_account: str | None = None
    secrets: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    host_network: bool = False
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    kubernetes_conn_id: str | None = None
    config_file: str | None = None
    in_cluster: bool | None = None

    @field_validator("image")
    @classmethod
    def _pinned(cls, image: str) -> str:
        if not re.search(r"(@sha256:[0-9a-f]{64}|:(?!latest$)[\w.-]+)$", image):
            raise ValueError(f"'{image}' is not pinned. Give it a version's tag or a digest")
        return image

    @field_validator("env", "node_selector", mode="before")
    @classmethod
    def _flags_as_text(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {name: str(each).lower() if isinstance(each, bool) else each for name, each in values.items()}


def pods_file() -> str | None:
    return os.environ.get("WHYSTARS_PODS") or None


def load_pods(home: str) -> Pods | None:
    if (path := pods_file()) is None:
        return None
    pods = read_settings(Pods, Path(path).expanduser())
    if not home.lower().startswith("s3://"):
        raise InputError(f"Pods cannot reach the folder {home}. Set WHYSTARS_HOME to s3://BUCKET/PREFIX.")
    return pods


def manifest(pods: Pods, stage: str, id: str, home: str, timeout: timedelta) -> dict[str, Any]:
    """It holds nothing from the study, and no shell reads it."""
    gpus = {GPU: str(pods.gpus)} if pods.gpus else {}
    env = {"HOME": "/tmp", "USER": "whystars", "WHYSTARS_REQUIRE_GPU": "1" if gpus else ""} | pods.env
    gpu_nodes = [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}] if gpus else []
    container = {
        "name": "base",
        "image": pods.image,
        "imagePullPolicy": pods.image_pull_policy,
        "command": ["whystars"],
        "args": ["order", id, "--home", home.replace("$(", "$$(")],  # Kubernetes expands $(NAME).
        "env": [{"name": name, "value": value} for name, value in env.items() if value],
        "envFrom": [{"secretRef": {"name": name}} for name in pods.secrets],
        "resources": {
            "requests": {"cpu": pods.cpu, "memory": pods.memory, **gpus},
            "limits": {"memory": pods.memory, **gpus},
        },
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    }
    return {
        "metadata": {"labels": {"whystars/stage": stage}},
        "spec": {
            "containers": [container],
            "volumes": [{"name": "tmp", "emptyDir": {}}],
            "nodeSelector": pods.node_selector,
            "tolerations": gpu_nodes if pods.tolerations is None else list(pods.tolerations),
            "serviceAccountName": pods.service_account,
            "automountServiceAccountToken": False,
            "dnsPolicy": "ClusterFirstWithHostNet" if pods.host_network else "ClusterFirst",
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            # So that a pod ends even if the task that watched it has gone.
            "activeDeadlineSeconds": int(timeout.total_seconds()),
            "terminationGracePeriodSeconds": 5,
        },
    }


class PodRunner:
    def __init__(self, pods: Pods, home: str, timeout: timedelta) -> None:
        self.pods, self.home, self.timeout = pods, home, timeout
        self.launched: Any = None

    def operator(self, stage: str, id: str) -> Any:
        """Made while the task runs, so none of its fields is rendered as a template."""
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

        return KubernetesPodOperator(
            task_id=f"whystars-{stage}",
            pod_template_dict=manifest(self.pods, stage, id, self.home, self.timeout),
            hostnetwork=self.pods.host_network,
            **self.pods.model_dump(include={"namespace", "kubernetes_conn_id", "config_file", "in_cluster"}),
            # A GPU node may have to be started, and a CUDA image is several gigabytes.
            schedule_timeout_seconds=1800,
            startup_timeout_seconds=1200,
            startup_check_interval_seconds=2,
            termination_message_policy="FallbackToLogsOnError",
            log_pod_spec_on_failure=False,
        )

    def run(self, order: Order, store: Store, context: Any) -> dict[str, Any]:
        with placed(order, store, f"{context['run_id']} {context['ti'].task_id}") as id:
            self.launched, failure = self.operator(order.stage, id), None
            try:
                self.launched.execute_sync(context)
            except Exception as error:
                failure = error
            if (result := reply_to(id, store)) is None:
                raise cause_of(self.launched.remote_pod, failure, self.pods.memory) from failure
            return result

    def stop(self) -> None:
        if self.launched:
            self.launched.on_kill()


def cause_of(pod: Any, error: BaseException | None, memory: str) -> Exception:
    """Why a pod left no result. The provider's own error comes from its clean-up, and hides the first."""
    chain = []
    while error:
        chain.append(error)
        error = error.__cause__ or error.__context__
    if pod and (pod.metadata.deletion_timestamp or any(getattr(each, "status", 0) == 404 for each in chain)):
        return PodFailed("The pod was deleted before it finished.")
    status = pod and pod.status
    if status and status.reason:
        return PodFailed(f"Kubernetes stopped the pod ({status.reason}): {status.message}")
    ended = status and status.container_statuses and status.container_statuses[0].state.terminated
    if not ended:
        first = chain[-1] if chain else "no cause was given"
        return PodFailed(f"The pod did not run to its end: {first}")
    if ended.exit_code == KILLED:
        return PodFailed(
            f"The pod was killed (exit {KILLED}), most likely out of memory at {memory}. "
            "Raise `memory` in the WHYSTARS_PODS file."
        )
    last_words = (ended.message or ended.reason or "").strip()
    if ended.exit_code == 2:
        return InputError(last_words.rpartition("whystars: ")[2])
    return PodFailed(f"The pod exited with {ended.exit_code} and left no result. {last_words}")
