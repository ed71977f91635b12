import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.web.running import free_ports


@pytest.fixture(scope="session")
def postgres():
    """The URL of an empty database on a PostgreSQL server of our own, on loopback."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debian[-1] if debian else shutil.which("initdb")):
        pytest.skip("PostgreSQL is not installed: there is no initdb on PATH")
    (port,), password = free_ports(1), secrets.token_hex(8)
    # PostgreSQL refuses to run as root, and no other user may enter pytest's folders.
    owner = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "airflow", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql://airflow:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
