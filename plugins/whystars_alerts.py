"""Alerts, sent through the notifier that WHYSTARS_NOTIFIER names."""

import json
import os
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml
from airflow.sdk import BaseNotifier

from causal_tasks.errors import InputError


class LogNotifier(BaseNotifier):
    """The default: a warning in the task's log."""

    def notify(self, context: Any) -> None:
        self.log.warning("Alert for %s: %s", context["alert"]["study"], context["alert"]["message"])


class FileNotifier(BaseNotifier):
    """Adds each alert to a file, as a line of JSON."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = Path(path).expanduser()

    def notify(self, context: Any) -> None:
        with self.path.open("a") as file:
            file.write(json.dumps(context["alert"]) + "\n")


def notifier() -> BaseNotifier:
    """A new one for each alert, since a notifier renders its templates in place."""
    remedy = 'Write {"class": "package.module.Notifier", "arguments": {...}}.'
    try:
        setting = yaml.safe_load(os.environ.get("WHYSTARS_NOTIFIER", ""))
    except yaml.YAMLError:  # Its message quotes the setting, which may hold a token.
        raise InputError(f"WHYSTARS_NOTIFIER is neither JSON nor YAML. {remedy}") from None
    if setting is None:
        return LogNotifier()
    if isinstance(setting, str):
        setting = {"class": setting}
    if not isinstance(setting, dict) or setting.keys() - {"arguments"} != {"class"}:
        raise InputError(f"WHYSTARS_NOTIFIER takes the keys class and arguments. {remedy}")
    try:
        kind = resolve_name(setting["class"])
        if not (isinstance(kind, type) and issubclass(kind, BaseNotifier)):
            raise TypeError("it is not one of Airflow's notifiers")
        return kind(**setting.get("arguments") or {})
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"WHYSTARS_NOTIFIER cannot be made: {error}. Check its class and arguments, "
            "and that its provider is installed."
        ) from None


def send(alert: dict[str, Any], context: Any) -> None:
    """The alert is a value in the context: a notifier's templates can show it, and never run it."""
    notifier()({**context, "alert": alert})
