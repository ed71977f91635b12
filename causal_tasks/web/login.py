"""The one login of the local servers. Only the password's file is kept between starts."""

import json
import secrets
from pathlib import Path

from causal_tasks.errors import InputError

USER = "admin"
MIN_PASSWORD_LENGTH = 12  # MLflow refuses a shorter one.


def stored_password(file: Path) -> str | None:
    try:
        if not (content := file.read_bytes()):
            return None
        password = json.loads(content)[USER]
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        password = None
    if not isinstance(password, str) or len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(
            f'{file} must hold {{"{USER}": "PASSWORD"}}, with a password of {MIN_PASSWORD_LENGTH} characters '
            "or more. Mend it, or delete it to get a new password."
        )
    return password


def password_in(file: Path) -> str:
    """The password is made here if there is none, because Airflow would log one that it made itself."""
    if (password := stored_password(file)) is None:
        password = secrets.token_hex(12)
        file.touch(0o600)
        file.write_text(json.dumps({USER: password}), encoding="utf-8")
    return password


def mlflow_login(folder: Path, password: str) -> dict[str, str]:
    """The environment of MLflow's own basic-auth app, whose files go in `folder`.

    It takes a password only while it has no users, so they are forgotten at each start.
    """
    users, config = folder / "mlflow-users.db", folder / "mlflow-login.ini"
    users.unlink(missing_ok=True)
    lines = (
        "[mlflow]",
        "default_permission = NO_PERMISSIONS",
        f"database_uri = sqlite:///{users}",
        "auth_cache_ttl_seconds = 60",  # Otherwise every request would hash the password.
    )
    config.write_text("\n".join(lines))
    return {
        "MLFLOW_AUTH_CONFIG_PATH": str(config),
        "MLFLOW_AUTH_ADMIN_USERNAME": USER,
        "MLFLOW_AUTH_ADMIN_PASSWORD": password,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(32),
    }
